"""What differs between Linux, macOS and Windows. No other module calls what one of them lacks."""

from __future__ import annotations

import io
import os
import select
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress

CAN_FORK = hasattr(os, "fork")
HAS_WINDOWS_SHELL = sys.platform == "win32"
LONGEST_WAIT_SECONDS = 0.1  # On Windows, a thread that waits for a lock does not hear Ctrl-C.
_PIPE_BYTES = 1 << 20
_OPEN_FILES = 1024  # `select` takes no higher descriptor.

if sys.platform != "win32":
    ENDING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
    DEVICE_NAMES = ""  # a pattern for the names that no file may have, whatever its extension

    def open_descriptor(path: str, flags: int, mode: int = 0o666) -> int:
        """As `os.open`. Bytes pass unchanged, and the file can be renamed or removed while open."""
        return os.open(path, flags, mode)

    def open_to_read(file: str | int) -> io.FileIO:
        """A descriptor stays open at the end."""
        return io.FileIO(file, closefd=isinstance(file, str))

    def read_at(descriptor: int, buffer: memoryview | bytearray, offset: int) -> int:
        """Returns the number of bytes. Threads may share the descriptor, whose position stays."""
        return os.preadv(descriptor, [buffer], offset)

    def write_some(descriptor: int, data: memoryview) -> int:
        try:
            return os.write(descriptor, data)
        except BlockingIOError:  # the parent process left the pipe non-blocking
            select.select([], [descriptor], [])
            return 0

    def replace(source: str, target: str) -> None:
        """Renames over `target` in one step. On Windows, nobody may have the target open."""
        os.replace(source, target)

    def sync(descriptor: int) -> None:
        """Returns once the content is on the disk."""
        if sys.platform == "darwin":  # whose fsync leaves it in the drive's cache
            import fcntl

            with suppress(OSError):
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
                return
        os.fsync(descriptor)

    def sync_folder(path: str) -> None:
        """Returns once the names in it are on the disk, where the system can be asked to."""
        descriptor = os.open(path or ".", os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)

    def try_lock(descriptor: int) -> bool:
        """False if another has the lock. It lasts until the file is closed or the process dies."""
        import fcntl

        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def copy_access(source: str, target: str, descriptor: int) -> None:
        """Gives `target`, which is open, the owner and the rights of `source`, as far as it may."""
        old = os.stat(source)
        with suppress(OSError):
            os.fchown(descriptor, -1, old.st_gid)
            os.fchown(descriptor, old.st_uid, -1)
        if sys.platform == "linux":
            # Without its access list, a file's mode would give its group what only some users had.
            with suppress(OSError):
                os.removexattr(descriptor, "system.posix_acl_access")  # which came from the folder
            with suppress(OSError):
                for name in os.listxattr(source):
                    with suppress(OSError):
                        os.setxattr(descriptor, name, os.getxattr(source, name))
        with suppress(OSError):
            os.chmod(target, stat.S_IMODE(old.st_mode) & 0o777)

    def status_of(entry: os.DirEntry[str]) -> os.stat_result:
        """The status of a folder's entry, with its device and inode."""
        return entry.stat()

    def is_terminal(descriptor: int) -> bool:
        return os.isatty(descriptor)

    def watch_input(descriptor: int) -> Callable[[float], object]:
        """A test of whether a read would return at once, which waits some milliseconds for that."""
        poll = select.poll()
        poll.register(descriptor, select.POLLIN)
        return poll.poll

    def has_input(descriptor: int) -> bool:
        """Waits for the first byte or the end, and takes nothing."""
        from fcntl import ioctl
        from termios import FIONREAD

        select.select([descriptor], [], [])
        return any(ioctl(descriptor, FIONREAD, bytes(4)))

    def has_lost_reader(descriptor: int) -> bool:
        """Whether the reader of a pipe has left. On Windows, only a write tells."""
        poll = select.poll()
        poll.register(descriptor, 0)
        return any(events & (select.POLLERR | select.POLLHUP) for _, events in poll.poll(0))

    def signal_self(number: int) -> None:
        """Sends a signal from any thread to the handler in the main one."""
        os.kill(os.getpid(), number)

else:
    import codecs
    import ctypes
    import errno
    import msvcrt
    from _thread import allocate_lock
    from _winapi import PeekNamedPipe
    from ctypes.wintypes import DWORD, HANDLE

    ENDING_SIGNALS = ("SIGINT", "SIGTERM", "SIGBREAK")
    DEVICE_NAMES = r"con|prn|aux|nul|(com|lpt)[0-9¹²³]"

    _READ, _WRITE, _SHARE_ALL = 0x80000000, 0x40000000, 7
    _CREATE_NEW, _OPEN_EXISTING, _OPEN_ALWAYS = 1, 3, 4
    _ACCESS_LIST, _ESCAPE_SEQUENCES = 4, 4
    _LOCKED_BYTE = 1 << 62  # A lock keeps readers out, so it lies beyond all content.
    _SPINNING_SECONDS = 0.001  # A pipe holds 4 KB, so a sleep after each read would starve us.

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateFileW.restype = ctypes.c_ssize_t
    _position_lock = allocate_lock()
    _console_decoders: dict[int, codecs.IncrementalDecoder] = {}

    def open_descriptor(path: str, flags: int, mode: int = 0o666) -> int:
        if "\0" in path:
            raise ValueError("embedded null character")
        access = _READ | _WRITE if flags & os.O_RDWR else _WRITE if flags & os.O_WRONLY else _READ
        creation = _OPEN_ALWAYS if flags & os.O_CREAT else _OPEN_EXISTING
        creation = _CREATE_NEW if flags & os.O_EXCL else creation
        handle = _kernel.CreateFileW(path, DWORD(access), _SHARE_ALL, None, creation, 0, None)
        if handle == -1:
            number = ctypes.WinError(ctypes.get_last_error()).errno or errno.EIO
            number = errno.EISDIR if number == errno.EACCES and os.path.isdir(path) else number
            raise OSError(number, os.strerror(number), path)
        descriptor = msvcrt.open_osfhandle(handle, flags & os.O_APPEND | os.O_NOINHERIT)
        if flags & os.O_TRUNC:
            os.ftruncate(descriptor, 0)
        return descriptor

    def open_to_read(file: str | int) -> io.FileIO:
        if isinstance(file, str):
            return io.FileIO(file, opener=open_descriptor)
        return open(file, "rb", buffering=0, closefd=False)  # which reads a console as UTF-8

    def read_at(descriptor: int, buffer: memoryview | bytearray, offset: int) -> int:
        with _position_lock, io.FileIO(descriptor, closefd=False) as file:
            position = file.tell()
            try:
                file.seek(offset)
                return file.readinto(buffer)
            finally:
                file.seek(position)

    def write_some(descriptor: int, data: memoryview) -> int:
        if is_terminal(descriptor):
            return _write_to_console(descriptor, data[:8192])
        try:
            return os.write(descriptor, data)
        except OSError as error:
            if error.errno == errno.EINVAL and _is_pipe(descriptor):
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
            raise

    def replace(source: str, target: str) -> None:
        for seconds in (0.01, 0.1, 0.5):  # A virus scanner opens each new file for a moment.
            with suppress(PermissionError):
                return os.replace(source, target)
            time.sleep(seconds)
        os.replace(source, target)

    def sync(descriptor: int) -> None:
        os.fsync(descriptor)

    def sync_folder(path: str) -> None:
        """Windows has no call for it."""

    def try_lock(descriptor: int) -> bool:
        overlapped = (ctypes.c_uint64 * 4)(0, 0, _LOCKED_BYTE, 0)
        exclusive_at_once = 3
        return bool(_kernel.LockFileEx(_handle(descriptor), exclusive_at_once, 0, 1, 0, overlapped))

    def copy_access(source: str, target: str, descriptor: int) -> None:
        api, rights, size = ctypes.WinDLL("advapi32"), ctypes.c_buffer(1 << 17), DWORD()
        if api.GetFileSecurityW(source, _ACCESS_LIST, rights, len(rights), ctypes.byref(size)):
            api.SetFileSecurityW(target, _ACCESS_LIST, rights)

    def status_of(entry: os.DirEntry[str]) -> os.stat_result:
        return os.stat(entry.path)

    def is_terminal(descriptor: int) -> bool:
        mode = DWORD()  # To `isatty`, NUL is a terminal too.
        return os.isatty(descriptor) and bool(
            _kernel.GetConsoleMode(_handle(descriptor), ctypes.byref(mode))
        )

    def watch_input(descriptor: int) -> Callable[[float], object]:
        def wait(milliseconds: float) -> bool:
            start = time.perf_counter()
            while _waiting_bytes(descriptor) == 0:
                if (waited := time.perf_counter() - start) > _SPINNING_SECONDS:
                    if waited > milliseconds / 1000:
                        return False
                    time.sleep(min(waited / 4, 0.01))
            return True

        return wait

    def has_input(descriptor: int) -> bool:
        if not _is_pipe(descriptor):
            return os.fstat(descriptor).st_size > 0
        watch_input(descriptor)(float("inf"))
        return bool(_waiting_bytes(descriptor))

    def has_lost_reader(descriptor: int) -> bool:
        return False

    def signal_self(number: int) -> None:
        import signal

        signal.raise_signal(number)  # `os.kill` would end the process on the spot.

    def _handle(descriptor: int) -> HANDLE:
        return HANDLE(msvcrt.get_osfhandle(descriptor))

    def _is_pipe(descriptor: int) -> bool:
        return stat.S_ISFIFO(os.fstat(descriptor).st_mode)

    def _waiting_bytes(descriptor: int) -> int | None:
        """How many bytes wait in a pipe. None at its end, and for what is no pipe."""
        try:
            return int(PeekNamedPipe(msvcrt.get_osfhandle(descriptor))[0])
        except OSError:
            return None

    def _write_to_console(descriptor: int, data: memoryview) -> int:
        """Writes as UTF-16, since a console takes bytes in a code page that is seldom UTF-8."""
        handle, number = _handle(descriptor), DWORD()
        if descriptor not in _console_decoders:
            _console_decoders[descriptor] = codecs.getincrementaldecoder("utf-8")("replace")
            _kernel.GetConsoleMode(handle, ctypes.byref(number))
            _kernel.SetConsoleMode(handle, number.value | _ESCAPE_SEQUENCES)
        rest = _console_decoders[descriptor].decode(data).encode("utf-16-le")
        while rest:
            if not _kernel.WriteConsoleW(handle, rest, len(rest) // 2, ctypes.byref(number), None):
                raise ctypes.WinError(ctypes.get_last_error())
            rest = rest[2 * number.value :]
        return len(data)


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[write_some(descriptor, rest) :]


def terminal_width(descriptor: int) -> int | None:
    """The columns of a terminal, or None for what is no terminal."""
    return (os.get_terminal_size(descriptor).columns or 80) if is_terminal(descriptor) else None


def enlarge_pipe(descriptor: int) -> None:
    """A larger pipe means fewer, fuller reads."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def allow_many_files() -> None:
    """Raises a low limit on open files, such as the 256 of macOS, to that of Linux."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        most = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
        if 0 <= soft < most:
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def with_slashes(path: str) -> str:
    """Where a backslash separates folders too, it becomes a slash."""
    return path.replace(os.sep, "/")
