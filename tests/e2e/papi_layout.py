"""Usage: papi_layout.py REAL-INCLUDE-FOLDER

Writes a C program that prints each number, and the size and place of each field, that real PAPI's
headers define. It also repeats their prototypes. So it compiles, and prints the same, only with
headers that match those.
"""
import re
import subprocess
import sys

INCLUDES = "#include <papi.h>\n#include <sde_lib.h>\n"

# The first two follow the last preset, and we have more of those. The others guard a header.
UNMATCHED = {"PAPI_END", "PAPI_END_idx", "PAPI_SDE_LIB_H", "_PAPI", "_PAPISTDEVENTDEFS"}


def own_lines(folder):
    """The preprocessed headers with their macros, and without the system's headers."""
    text = subprocess.run(["cc", "-E", "-dD", f"-I{folder}", "-xc", "-"], input=INCLUDES, text=True,
                          check=True, stdout=subprocess.PIPE).stdout
    is_own = False
    for line in text.splitlines():
        if line.startswith("# "):
            is_own = re.search(r'/(papi\w*|sde_lib)\.h"', line)
        elif is_own:
            yield line


def print_number(name):
    print(f'printf("{name} %d\\n", (int)({name}));')


def print_macros(lines):
    for line in lines:
        macro = re.match(r"#define (\w+)(\(?)", line)
        if not macro or macro[1] in UNMATCHED:
            continue
        print(f"#ifndef {macro[1]}\n#error {macro[1]}\n#endif")
        if not macro[2] and re.match("[A-Z]", macro[1]):
            print_number(macro[1])


def print_enumerators(code):
    for body in re.findall(r"\benum\s*\w*\s*\{(.*?)\}", code, re.S):
        for name in re.findall(r"(?:^|,)\s*(\w+)", body):
            if name not in UNMATCHED:
                print_number(name)


def print_fields(kind, body):
    print(f'printf("{kind} %zu %zu\\n", sizeof({kind}), _Alignof({kind}));')
    for field in filter(str.strip, body.split(";")):
        name = (re.search(r"\(\*(\w+)\)", field) or re.search(r"(\w+)\s*(?:[\[:]|$)", field))[1]
        if ":" in field:
            print(f"{{ static {kind} x = {{ .{name} = 1 }};")
            print(f'print_bits("{kind}.{name}", (unsigned char *)&x, sizeof(x)); }}')
        else:
            print(f'printf("{kind}.{name} %zu %zu %d\\n", offsetof({kind}, {name}), '
                  f"sizeof((({kind} *)0)->{name}), "
                  f"__builtin_classify_type((({kind} *)0)->{name}));")


def main():
    lines = list(own_lines(sys.argv[1]))
    code = "\n".join(line for line in lines if not line.startswith("#"))

    print(INCLUDES)
    print(*re.findall(r"^[\w\s*]*\b(?:PAPI|papi)_\w+\s*\([^*][^;{]*;", code, re.M), sep="\n")
    print("static void print_bits(const char *name, unsigned char *bytes, size_t size) {")
    print('while (size--) if (bytes[size]) printf("%s %zu %d\\n", name, size, bytes[size]); }')
    print("int main(void) {")
    print_macros(lines)
    print_enumerators(code)
    records = re.findall(r"\b(?:struct|union)\s*(\w*)\s*\{(.*?)\}\s*(\w*)", code, re.S)
    for tag, body, name in records:
        print_fields(name or f"struct {tag}", body)
    for name in re.findall(r"typedef [^;{(]*?(\w+);|\}\s*(\w+_e);", code):
        print_number(f"sizeof({''.join(name)})")
    print("}")


main()
