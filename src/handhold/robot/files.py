"""Makers' URDF and MJCF files, read as they are published."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from handhold.checks import number
from handhold.errors import HandholdError, listing
from handhold.robot.description import Description, compiled, refusal

logger = logging.getLogger(__name__)

MESH_SUFFIXES = (".stl", ".obj")  # What MuJoCo reads. COLLADA (.dae) is not among them.
HIDDEN_GROUP = 3  # MuJoCo draws the shapes in groups 0 to 2.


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
        description = _from_urdf(root, path) if root.tag == "robot" else _from_mjcf(path)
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


def _from_urdf(root: Element, path: Path) -> Description:
    for element in list(root):
        if element.tag not in ("link", "joint", "material"):
            root.remove(element)
    folder = path.absolute().parent
    unchecked = [link.get("name") for link in root.findall("link") if _lost_shape(link, folder)]
    if unchecked:
        logger.warning(
            f"{path}: The collision meshes of {listing(unchecked, 4)} are missing, or are neither "
            "STL nor OBJ, so collisions of these links are not checked."
        )
    moving = {j.get("name", ""): j for j in root.findall("joint") if j.get("type") != "fixed"}
    mimics = {name: tag for name, j in moving.items() if (tag := j.find("mimic")) is not None}
    for name, mimic in mimics.items():
        moving[name].remove(mimic)
    options = {"strippath": "false", "discardvisual": "false"}
    ElementTree.SubElement(ElementTree.SubElement(root, "mujoco"), "compiler", options)

    spec = mujoco.MjSpec.from_string(ElementTree.tostring(root, encoding="unicode"))
    _hide_collision_shapes(spec)
    description = Description(root.get("name") or path.stem, spec)
    for name, joint in moving.items():
        if (speed := _value(joint.find("limit"), "velocity", 0.0)) > 0:
            description.speeds[name] = speed
    for name, mimic in mimics.items():
        ratio, offset = _value(mimic, "multiplier", 1.0), _value(mimic, "offset", 0.0)
        description.couple(name, mimic.get("joint", ""), ratio, offset)
    return description


def _value(element: Element | None, name: str, default: float) -> float:
    return default if element is None else number(element.get(name, default), name)


def _lost_shape(link: Element, folder: Path) -> bool:
    """Point a link at its meshes, and drop unusable ones. True if a collision shape went."""
    lost = set()
    for shape in (*link.findall("visual"), *link.findall("collision")):
        if (mesh := shape.find("geometry/mesh")) is None:
            continue
        if file := _find_mesh(mesh.get("filename", ""), folder):
            mesh.set("filename", str(file))
        else:
            link.remove(shape)
            lost.add(shape.tag)
    return "collision" in lost


def _find_mesh(address: str, folder: Path) -> Path | None:
    """The file behind a path or a package:// address: near the URDF, or in a ROS installation."""
    if not address.lower().endswith(MESH_SUFFIXES):
        return None
    scheme, _, rest = address.rpartition("://")
    candidates = [folder / rest]
    if scheme in ("package", "model"):
        inside = rest.partition("/")[2]  # The package's folder may have been renamed.
        prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
        candidates += [
            above / tail for above in (folder, *folder.parents) for tail in (rest, inside)
        ]
        candidates += [Path(prefix, "share", rest) for prefix in prefixes]
    return next((file for file in candidates if file.is_file()), None)


def _hide_collision_shapes(spec: mujoco.MjSpec) -> None:
    """Draw a link's collision shapes only where it has no others."""
    for body in spec.bodies:
        solid = [geom for geom in body.geoms if geom.contype]
        if len(solid) < len(body.geoms):
            for geom in solid:
                geom.group = HIDDEN_GROUP


def _fix_base(spec: mujoco.MjSpec) -> None:
    """Weld free and ball joints, so that every joint left has one number."""
    for joint in list(spec.joints):
        if joint.type in (mujoco.mjtJoint.mjJNT_FREE, mujoco.mjtJoint.mjJNT_BALL):
            spec.delete(joint)
    if not spec.joints:
        raise HandholdError("This robot has no revolute or prismatic joint. Give one that moves.")
