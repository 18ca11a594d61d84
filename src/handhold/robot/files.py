"""A robot from a file: URDF, or MuJoCo's own MJCF."""

import os
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np

from handhold.errors import HandholdError, listing
from handhold.robot.description import Description, compiled, refusal
from handhold.robot.urdf import from_urdf


def read_description(source: str | os.PathLike[str], built_in: Iterable[str] = ()) -> Description:
    """The robot in a URDF or MJCF file, with its base fixed and its own actuators removed."""
    path = Path(source).expanduser()
    if not path.is_file():
        raise HandholdError(
            f"There is no such robot. Give {listing(built_in)}, or the path of a URDF or MJCF file."
        )
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise HandholdError(f"This is not XML: {error}. Give a URDF or MJCF file.") from error
    if any("xacro}" in element.tag for element in root.iter()):
        raise HandholdError("This is a xacro template. Expand it first: xacro FILE > robot.urdf")
    if root.tag not in ("robot", "mujoco"):
        raise HandholdError(f"Expected <robot> (URDF) or <mujoco> (MJCF), got <{root.tag}>.")
    try:
        description = from_urdf(root, path) if root.tag == "robot" else _from_mjcf(path)
    except HandholdError:
        raise
    except ValueError as error:
        raise refusal(error) from error
    _fix_base(description.spec)
    return description


def _from_mjcf(path: Path) -> Description:
    spec = mujoco.MjSpec.from_file(str(path))
    for index, joint in enumerate(spec.joints):
        joint.name = joint.name or f"joint{index}"
    model = compiled(spec)
    home = {}
    if key := spec.key("home"):
        posture = model.key_qpos[key.id][model.jnt_qposadr]
        home = {joint.name: float(posture[joint.id]) for joint in spec.joints}
    for actuator in spec.actuators:
        if actuator.trntype == mujoco.mjtTrn.mjTRN_JOINT:
            _keep_strength(model, actuator, spec.joint(actuator.target))
    for element in (*spec.keys, *spec.sensors, *spec.actuators):
        spec.delete(element)
    return Description(path.stem, spec, home=home)


def _keep_strength(
    model: mujoco.MjModel, actuator: mujoco.MjsActuator, joint: mujoco.MjsJoint
) -> None:
    """Give the joint the force limit of the actuator that drives it."""
    drive = model.actuator(actuator.id)
    is_motor = actuator.biastype == mujoco.mjtBias.mjBIAS_NONE  # Its control is a force.
    force = (
        drive.forcerange if drive.forcelimited else drive.ctrlrange * drive.gainprm[0] * is_motor
    )
    if most := np.abs(force * drive.gear[0]).max():
        joint.actfrcrange = -most, most


def _fix_base(spec: mujoco.MjSpec) -> None:
    """Weld free and ball joints, so that every joint left has one number."""
    for joint in list(spec.joints):
        if joint.type in (mujoco.mjtJoint.mjJNT_FREE, mujoco.mjtJoint.mjJNT_BALL):
            spec.delete(joint)
    if not spec.joints:
        raise HandholdError("This robot has no revolute or prismatic joint. Give one that moves.")
