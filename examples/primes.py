"""Regions and a counter set in Python. Run it as: pcctl stat -- python3 primes.py"""
import pcclient

# Where pcd is missing, regions and phases then print one line, and the script runs on.
pcclient.warn_on_failure()


@pcclient.region("sieve")
def primes_below(limit: int) -> list[int]:
    is_prime = bytearray([1]) * limit
    for number in range(2, int(limit ** 0.5) + 1):
        is_prime[number * number::number] = bytes(len(is_prime[number * number::number]))
    return [number for number in range(2, limit) if is_prime[number]]


with pcclient.phase("main"):
    print(len(primes_below(10 ** 3)), len(primes_below(10 ** 5)), "primes")

# A counter set hands its values to the script, so it always raises when it has none.
try:
    with pcclient.CounterSet("task-clock,page-faults") as counters:
        squares = [number * number for number in range(10 ** 5)]
    for event, value in counters.read().items():
        print(event, value.count, value.status.name)
except pcclient.Error as error:
    print("no counts:", error)
