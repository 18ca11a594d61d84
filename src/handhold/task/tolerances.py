"""What every step of a task means by precise, moved and near, and by better evidence.

Lengths are shares of the job's size, so that they hold for any robot and any unit.
"""

EXACT = 0.004  # No model needs to predict better than this.
PRECISE = 0.015  # Scatter below this is taken for chance.
MOVED = 0.05  # An object or a tool that goes less far has only been jostled.
TOUCH = 0.08  # Two places that are nearer than this are one place.
VISIT = 0.25  # A tool that is further from an object has left it.
REACH = 0.5  # The tool does not work at anything further away than this.
LEVER = 0.2  # The movement that counts as much as a turn by one radian.
NEARNESS = 0.1  # Being further from a frame counts against it as this share of that in scatter.

STEADY = 0.03  # rad: scatter below this is taken for chance.

# A model under which the examples agree this many times better may be right, or must be.
PERHAPS, CLEARLY = 1.5, 3.0

WINDOW = 4  # Nodes within which moments are one, and over which evidence is smoothed.
