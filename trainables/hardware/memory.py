"""Telling a shortage of memory from other errors. torch has a class for only one of the ways it reports one."""

import re

_SHORTAGE = re.compile("out of memory|can't allocate memory|ALLOC_FAILED|CUBLAS_STATUS_NOT_INITIALIZED")


def is_shortage(error: BaseException) -> bool:
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return True
    return isinstance(error, RuntimeError) and bool(_SHORTAGE.search(str(error)))
