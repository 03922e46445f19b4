"""One exception for each cause. Its message is the library's, with the remedy."""
import errno


class Error(Exception):
    """Any failure of libpcclient."""


class UnknownEventError(Error):
    """No event has that name."""


class UnsupportedError(Error):
    """This machine cannot count it."""


class DeniedError(Error):
    """You may not count it."""


class QuotaError(Error):
    """It is over your quota, or a limit of the library's."""


class NoDaemonError(Error):
    """pcd is not running, or does not answer."""


class ReportError(Error):
    """A saved report cannot be read."""


class UsageError(Error, ValueError):
    """A bad argument, or a call out of turn."""


BY_ERRNO: dict[int, type[Error]] = {
    errno.ENOENT: UnknownEventError,
    errno.EOPNOTSUPP: UnsupportedError,
    errno.EACCES: DeniedError,
    **dict.fromkeys([errno.EDQUOT, errno.ENOSPC, errno.EOVERFLOW], QuotaError),
    **dict.fromkeys([errno.ECONNREFUSED, errno.ETIMEDOUT], NoDaemonError),
    **dict.fromkeys([errno.EINVAL, errno.ENAMETOOLONG, errno.ENODATA, errno.EALREADY], UsageError),
}
