/* The calls that make-qemu adds to QEMU's own files. Those for MSRs return false to decline. */
#pragma once

bool lab_rdmsr(CPUX86State *env);
bool lab_wrmsr(CPUX86State *env);
void lab_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx);
