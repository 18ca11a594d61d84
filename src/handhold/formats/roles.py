"""Tell from their names which columns to learn: joints and gripper, or else a pose."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache


class Role(Enum):
    """What a column holds."""

    CLOCK = auto()
    COUNTER = auto()
    RATE = auto()  # A velocity, an acceleration or an effort.
    SENSOR = auto()
    POSE = auto()
    GRIPPER = auto()
    JOINT = auto()
    OTHER = auto()


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(words.split())})s?\b")


# The patterns below see a name as `words` gives it.
_CLOCK = re.compile(
    r"\b(\w*time|\w*stamp|clock|epoch|elapsed|date|duration|zeit|temps|tiempo|tempo)s?\b"
    r"|\b([mun]|milli|micro|nano)?sec(ond)?s?$|^(t|ts|dt|ms|millis|micros)( [mun]?s)?$|^时间"
)
_COUNTER = re.compile(
    r"^(#|i|n|no|nr|unnamed \d+|index)?$|\b(seq|sequence|counter|count|cnt|id|idx)$"
    r"|^(frame|sample|row|line|step|timestep|tick|cycle|packet|iter|iteration|task|episode|demo"
    r"|demonstration|take|trial) ?(index|no|nr|num|number)?$"
)
_RATE = _any_word(
    r"\w*velocity \w*velocities vel [qj]vel speed acc accel \w*acceleration qacc jerk effort "
    r"eff \w*torque trq tau force wrench twist moment momentum qd qdd dq ddq dtheta omega "
    r"[qxyz]?d?dot [vwafm][xyz] d[xyz] [xyz]d ^v(?=\s(\d|[xyz]$)) ^f(?=\s[xyz]$) "
    r"current(?!\s(pos|joint|angle|q\b|j\b|[xyz]\b|grip))"
)
_SENSOR = _any_word(
    "temp temperature voltage volt battery power imu gyro accelerometer pressure sensor tactile "
    "fsr load contact collision stiffness status mode flag button digital analog bit register "
    "output deviation covariance layout reward done success label valid quality confidence"
)
_COMMAND = _any_word(
    r"target cmd command commanded desired des goal ref reference setpoint action leader error "
    r"err (?<=q\s)d"
)
_POSE = _any_word("pose tcp ee eef cartesian orientation quat quaternion rotvec euler rpy")
_AXIS = re.compile(r"(.*?)\b(?:[pqrt] ?)?([xyzw]|roll|pitch|yaw)(?: (?:[cm]?m|deg|rad))?")
_GRIPPER = re.compile(r"grip|finger|thumb|pinky|jaw|claw|knuckle|hand(?!le)")
_JOINT = re.compile(
    r"joint|shoulder|elbow|wrist|forearm|waist|torso|trunk|neck|knee|ankle|head(?!er|ing)"
    r"|\b[lr]?hip|\b(base|arm|leg|pan|tilt|lift|rail|track|slider?)\b|^(left |right )?[sew] \d$"
)
# Joints by number, as in q0 or joint_3_pos. The second kind counts only where the first is absent.
_NUMBERED = (
    re.compile(
        r"(.*\b(?:\w*joint|jnt|j|q|qpos)s?(?: (?:pos|position|angle|state)s?)?(?: a)?) \d+\b"
    ),
    re.compile(r"(.*\b(?:theta|angle|axis|motor|servo|position|pos)s?|a) \d+\b"),
)
FEWEST_NUMBERED = 3  # So many joints by number are the robot, and other names are something else.


@lru_cache(maxsize=4096)
def words(name: str) -> str:
    """A name in lower-case words: "LWristYaw_2" gives "l wrist yaw 2"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return " ".join(re.findall(r"\d+|[^\W\d_]+", spaced.casefold()))


def is_gripper(name: str) -> bool:
    """Whether a channel or topic is named as a gripper or a part of a hand."""
    return bool(_GRIPPER.search(words(name)))


def is_command(name: str) -> bool:
    """Whether a channel or topic is named as what was asked for, and not as what happened."""
    return bool(_COMMAND.search(words(name)))


def is_clock(name: str) -> bool:
    """Whether a column is named as a time."""
    return bool(_CLOCK.search(words(name)))


def default_choice(names: Sequence[str]) -> tuple[list[int], list[int]]:
    """The columns to learn, and those left out that are worth a notice."""
    roles = _roles(names)
    listed = [i for i, role in enumerate(roles) if role not in (Role.CLOCK, Role.COUNTER)]
    kept = [i for i in listed if roles[i] is not Role.RATE]
    kept = [i for i in kept if roles[i] is not Role.SENSOR] or kept
    if any(not is_command(names[i]) and roles[i] in (Role.JOINT, Role.POSE) for i in kept):
        kept = [i for i in kept if not is_command(names[i])]
    numbered = _numbered({i: words(names[i]) for i in kept if roles[i] is not Role.POSE})
    has_pose = any(roles[i] is Role.POSE for i in kept)
    if has_pose and [words(names[i])[:2] for i in numbered] == ["q "] * 4:
        numbered = []  # Four numbers q0 to q3 beside a position are its quaternion.
    if numbered:
        kept = [i for i in kept if i in numbered or roles[i] in (Role.JOINT, Role.GRIPPER)]
    elif sum(roles[i] is Role.JOINT for i in kept) > 1:
        kept = [i for i in kept if roles[i] is not Role.POSE]
    return kept, sorted(set(listed) - set(kept))


def _roles(names: Sequence[str]) -> list[Role]:
    texts = [words(name) for name in names]
    axes = [_AXIS.fullmatch(text) for text in texts]
    seen = {axis.groups() for axis in axes if axis}
    has_hand = any("thumb" in text for text in texts)
    roles = []
    for text, axis in zip(texts, axes, strict=True):
        # hand_x is a position beside hand_y and hand_z, whereas hip_x and hip_y alone are joints.
        in_pose = axis and (not axis[1] or all((axis[1], part) in seen for part in "xyz"))
        roles.append(Role.GRIPPER if has_hand and text == "index" else _role(text, bool(in_pose)))
    return roles


def _role(text: str, in_pose: bool) -> Role:
    for role, fits in (
        (Role.CLOCK, _CLOCK.search(text)),
        (Role.COUNTER, _COUNTER.search(text)),
        (Role.RATE, _RATE.search(text)),
        (Role.SENSOR, _SENSOR.search(text)),
        (Role.POSE, in_pose),
        (Role.GRIPPER, _GRIPPER.search(text)),
        (Role.POSE, _POSE.search(text) and "joint" not in text),
        (Role.JOINT, _JOINT.search(text)),
    ):
        if fits:
            return role
    return Role.OTHER


def _numbered(texts: dict[int, str]) -> list[int]:
    """The columns that are joints by number, if there are enough of them to be the robot."""
    for pattern in _NUMBERED:
        stems = {i: found[1] for i, text in texts.items() if (found := pattern.match(text))}
        if max(Counter(stems.values()).values(), default=0) >= FEWEST_NUMBERED:
            return list(stems)
    return []
