"""CPUs that this machine is not, as the folders of sysfs that pcd reads.

As a program, it prints a CPU's presets: machines.py IDENTITY [--pmus NAME[=CPUS],...] [--site FILE]
"""
import argparse
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

ARM_PMU_TYPE = 8


class Machine(NamedTuple):
    identity: str
    model: str  # pcd's name
    libpfm: str = ""  # which is PAPI's name too
    pmu: str = "cpu"


# One for each of perf's tables that pcd's models cover, and each model that perf lacks.
MACHINES = [
    Machine("intel-06-3d", "broadwell", "bdw"),
    Machine("intel-06-4f", "broadwell", "bdw_ep"),
    Machine("intel-06-56", "broadwell", "bdw_ep"),
    Machine("intel-06-5e", "skylake", "skl"),
    Machine("intel-06-55", "skylake-server", "skx"),
    Machine("intel-06-55", "skylake-server", "clx"),
    Machine("intel-06-7e", "icelake", "icl"),
    Machine("intel-06-8c", "icelake", "icl"),
    Machine("intel-06-a7", "icelake", "icl"),
    Machine("intel-06-6a", "icelake", "icx"),
    Machine("intel-06-8f", "sapphire-rapids", "spr"),
    Machine("intel-06-cf", "emerald-rapids", "emr"),
    Machine("intel-06-ad", "granite-rapids", "gnr"),
    Machine("intel-06-af", "sierra-forest"),
    Machine("intel-06-97", "alderlake-core", "adl_glc"),
    Machine("intel-06-97", "alderlake-atom", "adl_grt", "cpu_atom"),
    Machine("intel-06-be", "alderlake-atom"),
    Machine("amd-17-31", "zen2", "amd64_fam17h_zen2"),
    Machine("amd-19-01", "zen3", "amd64_fam19h_zen3"),
    Machine("amd-19-11", "zen4", "amd64_fam19h_zen4"),
    Machine("amd-1a-02", "zen5", "amd64_fam1ah_zen5"),
    Machine("arm-41-d0c", "neoverse-n1", "arm_n1", "armv8_pmuv3_0"),
    Machine("arm-41-d49", "neoverse-n2", "arm_n2", "armv8_pmuv3_0"),
    Machine("arm-41-d8e", "neoverse-n3", "arm_n3", "armv8_pmuv3_0"),
    Machine("arm-41-d40", "neoverse-v1", "arm_v1", "armv8_pmuv3_0"),
    Machine("arm-41-d4f", "neoverse-v2", "arm_v2", "armv8_pmuv3_0"),
    Machine("arm-41-d84", "neoverse-v3", "arm_v3", "armv8_pmuv3_0"),
    Machine("arm-46-001", "a64fx", "arm_a64fx", "armv8_pmuv3_0"),
]


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text + "\n")


def midr(identity):
    _, implementer, part = identity.split("-")
    return int(implementer, 16) << 24 | 0xF << 16 | int(part, 16) << 4


def make_cpus(folder, identities):
    """Arm's CPUs have one identity each, in order."""
    for cpu, identity in enumerate(identities):
        vendor, family, model = identity.upper().split("-")
        if vendor == "ARM":
            # The variant and the revision must not matter.
            put(folder / f"cpu{cpu}/regs/identification/midr_el1",
                f"{midr(identity) | 0x100002:#018x}")
            put(folder / "modalias", "cpu:type:aarch64:feature:,0000")
        else:
            number = {"INTEL": 0, "AMD": 2, "HYGON": 9}[vendor]
            put(folder / "modalias",
                f"cpu:type:x86,ven{number:04}fam{family:0>4}mod{model:0>4}:feature:,0000")


def make_pmus(folder, pmus):
    folder.mkdir()
    for index, pmu in enumerate(filter(None, pmus.split(","))):
        name, has_cpus, cpus = pmu.partition("=")
        put(folder / name / "type",
            str(4 if name in ("cpu", "cpu_core") else ARM_PMU_TYPE + index))
        if name != "cpu":
            put(folder / name / "cpus", cpus if has_cpus else str(index))
        if name.startswith("arm"):
            put(folder / name / "format/event", "config:0-15")
            put(folder / name / "events/br_retired", "event=0x0021")


def listing(identities, pmus="cpu", site=None, libpfm=None):
    """The output of check-presets."""
    with tempfile.TemporaryDirectory() as top:
        make_cpus(Path(top, "cpus"), identities.split(","))
        make_pmus(Path(top, "pmus"), pmus)
        done = subprocess.run(
            ["check-presets", f"{top}/cpus", f"{top}/pmus", *([site] if site else [])],
            env=os.environ | ({"LIBPFM_FORCE_PMU": libpfm} if libpfm else {}),
            stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise SystemExit(f"the presets of {identities} do not encode:\n{done.stdout}")
    return done.stdout


def presets(machine, site=None):
    """Each name's terms, as check-presets prints them."""
    text = listing(machine.identity, machine.pmu, site, machine.libpfm if site else None)
    return {line.split()[0]: line.split()[1:] for line in text.splitlines()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("identities")
    parser.add_argument("--pmus", default="cpu")
    parser.add_argument("--site")
    print(listing(**vars(parser.parse_args())), end="")
