"""A command group that loads each subcommand on demand, and reports users' mistakes in one line."""

import atexit
import gc
import os
import re
import sys
from concurrent.futures import BrokenExecutor
from importlib import import_module
from io import TextIOWrapper
from pkgutil import iter_modules
from traceback import clear_frames, extract_tb
from typing import Any

import click

from knomic.commands._terminal import echo, escaped, escaped_warnings
from knomic.interfaces.errors import KnomicError, suggestion

# What Python and its libraries raise in place of MemoryError.
_NO_MEMORY = re.compile(
    r"bad_alloc|Cannot allocate memory|failed to map segment|can't start new thread|Failed to launch worker"
)
_USE_LESS = "Use fewer or shorter episodes, fewer columns or fewer workers, or a machine with more memory."


class Mistake(click.ClickException):
    exit_code = 2

    def format_message(self) -> str:
        return escaped(self.message)


class CommandGroup(click.Group):
    """Each public module of `package` holds one `command`. A trailing underscore is not part of its name."""

    def __init__(self, name: str, package: str, help: str) -> None:
        super().__init__(name, help=help, context_settings={"help_option_names": ["-h", "--help"]})
        self.package = package
        click.version_option(package_name="knomic")(self)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run as a program. Its matrices are small and its garbage is little, so spare both the overhead."""
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        if isinstance(sys.stdout, TextIOWrapper):  # its encoding may lack the script of a name
            sys.stdout.reconfigure(errors="backslashreplace")
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        return super().__call__(*args, **kwargs)

    def _modules(self) -> dict[str, str]:
        found = iter_modules(import_module(self.package).__path__)
        return {module.name.rstrip("_"): module.name for module in found if not module.name.startswith("_")}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self._modules())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        modules = self._modules()
        if cmd_name not in modules:
            ctx.fail(f"There is no command {cmd_name!r}. {suggestion(cmd_name, modules)}")
        command: click.Command = import_module(f"{self.package}.{modules[cmd_name]}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with escaped_warnings():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except KeyboardInterrupt:
            echo("\nInterrupted.", err=True)
            ctx.exit(130)  # as shells do; 1 would say that `diff` found a difference
        except SystemExit as error:
            if isinstance(error.__context__, BrokenPipeError):
                raise  # rich ends quietly
            caller = extract_tb(error.__traceback__)[-1]
            raise Mistake(
                f"{caller.filename}, line {caller.lineno}, called exit({error.code!r}) in mid-run."
            ) from error
        except BrokenExecutor as error:
            raise Mistake(f"A worker process died, perhaps for lack of memory. {_USE_LESS}") from error
        except Exception as error:
            if _lacks_memory(error):
                clear_frames(error.__traceback__)  # frees what the command held
                raise Mistake(f"There is not enough memory. {_USE_LESS}") from None
            if isinstance(error, KnomicError | OSError):
                raise Mistake(str(error)) from error
            raise


def _lacks_memory(error: BaseException | None) -> bool:
    """Whether that is the cause of `error`, which may have been reported as a fault in a file or a domain."""
    if error is None:
        return False
    if isinstance(error, MemoryError) or (
        not isinstance(error, KnomicError) and _NO_MEMORY.search(str(error))
    ):
        return True
    return _lacks_memory(error.__cause__)
