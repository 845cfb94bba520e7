"""Every limit that makes the analysis end. A step is one statement or one item of a comprehension.

Past a budget, less is known, but nothing false is claimed.
"""

from typing import Final

# Steps for a script, for the import of a module in a package, and for a function that takes no
# arguments, such as `main` or a test. After that, calls are not followed.
SCRIPT_STEPS: Final = 100_000
IMPORT_STEPS: Final = 10_000
ENTRY_FUNCTION_STEPS: Final = 30_000
# Steps for a function on its own, and for a module that is built with its defaults.
CONTEXT_FREE_STEPS: Final = 150
SEEDED_STEPS: Final = 1_500
# Each run also has this many steps for every line of the code that it starts in.
STEPS_PER_LINE: Final = 3
# Undoing and merging so many of an arm's writes costs as much as a step.
CELLS_PER_STEP: Final = 16
# A run that takes this many times its budget, as deeply nested loops may, is given up.
OVERRUN: Final = 3
# Steps that the functions of one file share, beyond STEPS_PER_LINE, to follow all their calls.
FILE_STEPS: Final = 100_000
# The same for a module of a package that only defines things.
LIBRARY_STEPS: Final = 300
# There, a module is built with its defaults only if its constructor is short and quick.
LIBRARY_SEEDED_STEPS: Final = 120
LIBRARY_SEEDED_LINES: Final = 30

# A script is also run with so many of the command lines that its project gives for it.
COMMANDS: Final = 2
# A longer file is taken to hold data, and not settings.
SETTINGS_BYTES: Final = 50_000
# How many modules are searched for a name that may have been imported with `*`.
STARRED_MODULES: Final = 24

# A function that has run so often, and taken so many steps, leaves the rest to other functions.
GREEDY_CALLS: Final = 6
GREEDY_STEPS: Final = 20_000

# Calls are kept for reuse once a function has taken so many steps on average, unless they could
# read more objects than so many for each step. So many states are kept for the same arguments.
MEMO_STEPS: Final = 8
MEMO_OWNERS_PER_STEP: Final = 40
MEMO_STATES: Final = 3

CALL_DEPTH: Final = 40
# How often a function may be on the stack, if all tests on the way were decided and if not.
RECURSION: Final = 12
GUESSED_RECURSION: Final = 2

# A loop is run round by round up to this many rounds, and a loop over numbers up to this many
# steps. Its other rounds are summarised.
UNROLLED_ROUNDS: Final = 64
UNROLLED_STEPS: Final = 6_000
# Steps for all of one loop's rounds, in any pass through it, that come to no further module.
IDLE_STEPS: Final = 600
# A round of more steps is not run again just to count what it appends to lists.
COUNTED_ROUND_STEPS: Final = 200
# Where not every call is followed, numbers matter less.
CONTEXT_FREE_ROUNDS: Final = 6
CONTEXT_FREE_LOOP_STEPS: Final = 30
# A cell that still changes after this many rounds of a summarised loop becomes unknown.
WIDENING_ROUNDS: Final = 4
# A run in which a loop has still not settled after this many is given up.
SUMMARISED_ROUNDS: Final = 40

# Longer sequences are summarised, and longer strings and larger numbers are not computed.
ITEMS: Final = 256
# The most sequences, at all depths together, that a tuple holds or that a rule is shown.
NESTED_ITEMS: Final = 4_096
TEXT_LENGTH: Final = 100_000
INTEGER_BITS: Final = 256

PYTHON_FRAMES: Final = 2**14
