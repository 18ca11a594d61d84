"""ROS 1 bags and ROS 2 bags (SQLite and MCAP), with no ROS installed."""

from handhold.errors import needs_extra

with needs_extra("bags"):
    from handhold.formats.bags.reader import read
    from handhold.formats.bags.writer import write

__all__ = ["read", "write"]
