"""Skills indexed by state, which reach a goal from anywhere (Gribovskaya, d'Halluin and Billard).

memory     the takes that are kept, bounded in number
frame      channels <-> the space of the model: goal at the origin, lengths in sizes
mixture    Gaussians laid along the takes
flow       their regression, and the guard, as compiled loops
field      the velocity field, and the refusal of takes that none can follow
control    velocities and rollouts for a robot
region     the region of applicability
suggest    where to start the next take
review     whether a take fits
"""

from handhold.dynamics.dynamics import Dynamics
from handhold.dynamics.region import Region

__all__ = ["Dynamics", "Region"]
