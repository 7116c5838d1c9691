"""Run each task in a forked process of its own, so that none can hang or use up the memory."""

import multiprocessing
import resource
import warnings
from multiprocessing.connection import wait

import psutil

SECONDS, MORE_BYTES = 60, 2**31


def confined(function, items, jobs, lost):
    """Pairs of an item and its result, as they finish. It is `lost` if the process died."""
    context, waiting, running = multiprocessing.get_context("fork"), list(items)[::-1], {}
    while waiting or running:
        while waiting and len(running) < jobs:
            item, (reader, writer) = waiting.pop(), context.Pipe(duplex=False)
            process = context.Process(target=_work, args=(function, item, writer), daemon=True)
            process.start()
            writer.close()
            running[reader] = item, process
        for reader in wait(list(running)):
            item, process = running.pop(reader)
            try:
                result = reader.recv()
            except EOFError:
                result = lost
            reader.close()
            process.join()
            yield item, result


def _work(function, item, writer):
    size = psutil.Process().memory_info().vms + MORE_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (size, size))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    warnings.simplefilter("ignore")
    writer.send(function(item))
