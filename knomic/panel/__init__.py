"""The Human Interface Panel: a window in which a person demonstrates, watches, corrects and annotates."""

import os

from knomic.interfaces.errors import import_extra

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # standard output is for results
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
import_extra("pygame", "panel")
import_extra("PIL", "panel")
