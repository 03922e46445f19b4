"""Regions and a counter set in Python. Run it as: pcctl stat -- python3 primes.py"""
import sys

import pcclient


@pcclient.region("sieve")
def primes_below(limit: int) -> list[int]:
    is_prime = bytearray([1]) * limit
    for number in range(2, int(limit ** 0.5) + 1):
        is_prime[number * number::number] = bytes(len(is_prime[number * number::number]))
    return [number for number in range(2, limit) if is_prime[number]]


try:
    with pcclient.phase("main"), pcclient.CounterSet("task-clock,page-faults") as counters:
        print(len(primes_below(10 ** 3)), len(primes_below(10 ** 5)), "primes")
except pcclient.Error as error:
    sys.exit(f"cannot count: {error}")

for event, value in counters.read().items():
    print(event, value.count, value.status.name)
