"""Tell from their names which columns to learn: joints and gripper, or else a pose."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import chain

from handhold.values.axes import find_points
from handhold.values.channels import Channels
from handhold.values.poses import find_poses, is_tool
from handhold.values.roles import names_gripper, words
from handhold.values.rotations import find_rotations


class Content(Enum):
    """What a column holds, as far as the choice goes."""

    BOOKKEEPING = auto()  # A clock or a counter.
    RATE = auto()  # A velocity, an acceleration or an effort.
    SENSOR = auto()
    NOTE = auto()  # Something said about the take or the row, such as who showed it.
    WRENCH = auto()
    POSE = auto()
    GRIPPER = auto()
    JOINT = auto()
    OTHER = auto()


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(words.split())})s?\b")


# The patterns below see a name as `words` gives it.
_CLOCK = re.compile(
    r"\b(\w*time|\w*stamp|clock|epoch|elapsed|date|duration|zeit|temps|tiempo|tempo)s?\b"
    r"|\b([mun]|milli|micro|nano)?sec(ond)?s?$|^(t|ts|dt|tout|ms|millis|micros)( [mun]?s)?$|^时间"
    r"|^(t (ros|sim|wall|robot|host|rel|abs)|(ros|sim|wall|robot|host|rel|abs) t)\b"
)
_POSE_PART = re.compile(r"[._ ](q?[xyz]|qw|roll|pitch|yaw)$", re.IGNORECASE)
_COUNTER = re.compile(
    r"^(#|i|n|no|nr|unnamed \d+|index)?$"
    r"|\b(seq|sequence|counter|count|cnt|id|idx|no|nr|num|number)$"
    r"|^((sub )?frame|sample|row|line|step|timestep|tick|cycle|packet|iter|iteration|task|episode"
    r"|demo|demonstration|take|trial) ?(index|no|nr|num|number)?$"
)
_RATE = _any_word(
    r"\w*velocity \w*velocities vel [qj]vel speed acc accel \w*acceleration qacc jerk effort "
    r"eff \w*torque trq tau force wrench ^twist (?<=field\s)twist moment momentum delta "
    r"(q|[xyz]|theta)dd? dd?(q|p|[xyz]|theta) dd omega "
    r"[qxyz]?d?dot [vwafm][xyz](?!\s\d\d) ^v(?=\s(\d|[xyz]$)) ^f(?=\s[xyz]$) "
    r"(?<=\d\s)[va]$ linear\s[xyz] angular\s[xyz] "
    r"current(?!\s(pos|joint|angle|q\b|j\b|[xyz]\b|grip))"
)
_SENSOR = _any_word(
    "temp temperature voltage volt battery power imu gyro accelerometer pressure sensor tactile "
    "fsr load contact collision stiffness status mode flag button digital analog bit register "
    "output deviation covariance layout reward done success label valid quality confidence "
    "note comment remark event annotation cos sin jacobian limit max min"
)
_NOTE = _any_word(
    "phase stage$ segment$ subtask primitive subject participant user operator teacher person "
    "session condition group$ class category type score rating grade rank cost progress "
    "probability weight$ repetition rep attempt run seed version difficulty age"
)
_WRENCH = re.compile(r"[xyz]( nm?)?$|\b(wrench|force|ft) \d$")
_COMMAND = _any_word(
    r"target cmd command commanded desired des goal ref reference setpoint action leader error "
    r"master acs err next prev previous (?<=q\s)d (?<=\d\s)(?<!(?:rot|ori)\s6\s)(?<!ation\s6\s)d$"
)
_POSE = _any_word("pose tcp ee eef cartesian ori orientation quat quaternion rotvec euler rpy")
_PLAIN_AXIS = re.compile(r"([pt] ?)?[xyz]( ([cm]?m|deg|rad))?")
_MESSAGE = re.compile(r"[pt]$|(field|pos|position)\b")  # These name a part of the tool's message.
# These name a signal, but a thing where they have an x, a y and a z.
_THING = _any_word("button battery label")
_JOINT = re.compile(
    r"joint|shoulder|elbow|wrist|forearm|waist|torso|trunk|neck|knee|ankle|head(?!er|ing)"
    r"|grip|hand(?!le)|\b[lr]?hip"
    r"|\b(base|arm|leg|pan|tilt|lift|rail|track|slider?)\b|^(left |right )?[sew] \d$"
)
# a1 is an axis of a KUKA, and a_x the place of a marker, unless they stand beside these.
_RATE_LETTERS = ("v", "a", "alpha")
_POSITION_STEMS = "|p|pos|position|x|q|j|joint|theta|angle|ee|tcp"
# Joints by number, as in q0 or joint_3_pos. The second kind counts only where the first is absent.
_NUMBERED = (
    re.compile(
        r"(.*\b(?:\w*joint|jnt|j|q|qpos)s?(?: (?:pos|position|angle|state)s?)?(?: a)?) \d+\b"
    ),
    re.compile(r"(.*\b(?:theta|angle|axis|motor|servo|position|pos)s?|a) \d+\b"),
)
FEWEST_NUMBERED = 3  # So many joints by number are the robot, and other names are something else.


def is_command(name: str) -> bool:
    """Whether a channel or topic is named as what was asked for, and not as what happened."""
    return bool(_COMMAND.search(words(name)))


@lru_cache(maxsize=4096)
def is_clock(name: str) -> bool:
    """Whether a column is named as a time. In clock.x or stamp.qw, the word names a thing."""
    return bool(_CLOCK.search(words(name)) and not _POSE_PART.search(name))


@lru_cache(maxsize=16)  # Each take of a folder or a data set asks again.
def default_choice(names: tuple[str, ...], forces: frozenset[str] = frozenset()) -> tuple[int, ...]:
    """The columns to learn. `forces` names those that are stated to be in N or Nm."""
    contents = contents_of(names, forces)

    def having(*wanted: Content) -> list[int]:
        return [index for index, content in enumerate(contents) if content in wanted]

    def measured(indices: list[int]) -> list[int]:
        return [index for index in indices if not is_command(names[index])]

    def is_robot(indices: list[int]) -> bool:
        named = any(contents[index] is not Content.OTHER for index in indices)
        return named or bool(_numbered({i: words(names[i]) for i in indices}, has_pose=False))

    states = [i for i in having(Content.SENSOR) if words(names[i]).endswith((" status", " flag"))]
    states = [index for index in states if names_gripper(names[index])]
    grippers = measured(having(Content.GRIPPER)) or having(Content.GRIPPER) or states
    kept = having(Content.JOINT, Content.POSE, Content.OTHER)
    if measured(kept) and (is_robot(measured(kept)) or not is_robot(kept)):
        kept = measured(kept)
    joints = [index for index in kept if contents[index] is Content.JOINT]
    others = [index for index in kept if contents[index] is not Content.POSE]
    if numbered := _numbered({i: words(names[i]) for i in others}, has_pose=others != kept):
        kept = [*numbered, *joints]
    elif len(joints) > 1:
        kept = others
    else:
        kept = [*kept, *measured(having(Content.WRENCH))]
    return tuple(sorted({*kept, *grippers}) or having(Content.SENSOR))


def unexplained(names: Sequence[str]) -> list[str]:
    """The names that say nothing of a robot, where others do."""
    contents = contents_of(names)
    numbered = _numbered(dict(enumerate(map(words, names))), has_pose=False)
    found = [n for i, n in enumerate(names) if contents[i] is Content.OTHER and i not in numbered]
    return found if len(names) - len(found) > 1 else []


def object_columns(names: Sequence[str], goals: bool = False) -> list[str]:
    """The names that describe objects, as cube.x and cube_qw do, and no tool or sensor.

    Poses such as goal.x are left out unless `goals` is set, since they may be the tool's commands.
    """
    channels = Channels(tuple(names), (None,) * len(names), find_rotations(names))
    poses = [
        pose
        for pose in find_poses(channels)
        if not (is_tool(pose, channels) or _MESSAGE.match(words(pose.name)))
        and (not is_command(pose.name) or (goals and words(pose.name) in ("goal", "target")))
    ]
    if not poses:
        return []
    things = {name for name in names for pose in poses if pose.height and pose.owns(name)}
    unmarked = [_THING.sub("thing", words(name)) if name in things else name for name in names]
    posed = (Content.POSE, Content.OTHER, Content.JOINT, Content.NOTE)
    return [
        name
        for name, content in zip(names, contents_of(unmarked), strict=True)
        if content in posed and any(pose.owns(name) for pose in poses)
    ]


@lru_cache(maxsize=4096)
def is_bookkeeping(name: str) -> bool:
    """Whether a column is a clock or a counter, which nobody misses when it is left out."""
    return is_clock(name) or bool(_COUNTER.search(words(name)))


def contents_of(names: Sequence[str], forces: frozenset[str] = frozenset()) -> list[Content]:
    """What each column holds, going by its name and those beside it."""
    texts = [words(name) for name in names]
    # hand_x is a position beside hand_y and hand_z, whereas hip_x and hip_y alone are joints.
    points = [point for point in find_points(names) if point.is_lettered]
    spatial = {name for point in points if len(point.names) == 3 for name in point.names}
    turns = (parts for _, parts in find_rotations(names) if not _RATE.search(words(parts[-1])))
    turning = set(chain(*turns))
    has_hand = any("thumb" in text for text in texts)
    rates = _lettered_rates(texts)

    def content(name: str, text: str) -> Content:
        # x_axis is a joint of a gantry, though it gives a position too.
        in_pose = _PLAIN_AXIS.fullmatch(text) or (name in spatial and not text.endswith(" axis"))
        tests = (
            (Content.WRENCH, name in forces and _WRENCH.search(text) and "joint" not in text),
            (Content.POSE, name in turning and not _SENSOR.search(text)),
            (Content.GRIPPER, has_hand and text == "index"),
            (Content.BOOKKEEPING, is_bookkeeping(text)),
            (Content.RATE, name in forces or text in rates or _RATE.search(text)),
            (Content.SENSOR, _SENSOR.search(text)),
            (Content.POSE, in_pose),
            (Content.GRIPPER, names_gripper(name)),
            (Content.POSE, _POSE.search(text) and "joint" not in text),
            (Content.JOINT, _JOINT.search(text)),
            (Content.NOTE, _NOTE.search(text)),
        )
        return next((content for content, fits in tests if fits), Content.OTHER)

    return list(map(content, names, texts))


def _lettered_rates(texts: Sequence[str]) -> set[str]:
    """Those such as a1 to a6, where each has its position beside it, such as p1 to p6."""
    present, rates = set(texts), set()
    for letter in _RATE_LETTERS:
        tails = [text.removeprefix(letter) for text in texts if text.startswith(f"{letter} ")]
        stems = _POSITION_STEMS.split("|")
        if any(all((stem + tail).strip() in present for tail in tails) for stem in stems):
            rates |= {letter + tail for tail in tails}
    return rates


def _numbered(texts: dict[int, str], has_pose: bool) -> list[int]:
    """The columns that are joints by number, if there are enough of them to be the robot."""
    for pattern in _NUMBERED:
        stems = {i: found[1] for i, text in texts.items() if (found := pattern.match(text))}
        for stem, count in Counter(stems.values()).items():
            # Beside a pose, q0 to q3 are its quaternion, and pos0 to pos2 its position.
            of_pose = has_pose and (stem[:3], count) in (("q", 4), ("pos", 3))
            if count >= FEWEST_NUMBERED and not of_pose:
                return list(stems)
    return []
