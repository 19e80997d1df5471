"""Row blocks, principal axes and sparse products."""
