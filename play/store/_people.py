from ._records import TERMINAL_KEY as TERMINAL_KEY
