"""Why a kernel is slow, and about how long it would take on an H100. It draws nothing."""
