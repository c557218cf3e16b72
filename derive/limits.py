"""The sizes past which input is refused. docs/limits.md states each one."""

FILE_BYTES = 50_000_000
PROBLEM_BYTES = 1_000_000
ROWS = 200_000
COLUMNS = 2_000
CELLS = 5_000_000
NUMBER_LENGTH = 60  # characters
NUMBER_EXPONENT = 30
CLASSES = 100
TEXT_LENGTH = 300  # characters in a title, label or name
LAYERS = 20
WEIGHTS = 50_000
EPOCHS = 200_000
DECIMALS = 15
EXACT_DIGITS = 50
WORK_SECONDS = 600  # estimated from the problem's size, never read from a clock
PAGES = 600
WORKED_LINES = 300_000
STUDENTS = 5_000
DENOMINATOR_DIGITS = 90  # in the common denominator of a table
LINES = 1_100_000  # in a text table, blank ones included: a spreadsheet can save 1,048,576
LINE_LENGTH = 1_000_000  # characters
WORKBOOK_BYTES = 200_000_000  # once unpacked
WORKBOOK_MEMORY = 480_000_000
ID_LENGTH = 64  # characters in a student ID
