"""CPU performance counters for plain users, through libpcclient and the pcd daemon."""
from ._errors import (DeniedError, Error, NoDaemonError, QuotaError, ReportError,
                      UnknownEventError, UnsupportedError, UsageError)
from ._failures import warn_on_failure
from ._regions import phase, region
from ._reports import load
from ._sets import CounterSet, Metric, Status, Value
from ._totals import regions

__all__ = ["CounterSet", "DeniedError", "Error", "Metric", "NoDaemonError", "QuotaError",
           "ReportError", "Status", "UnknownEventError", "UnsupportedError", "UsageError", "Value",
           "load", "phase", "region", "regions", "warn_on_failure"]
