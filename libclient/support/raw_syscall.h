/* A system call that no wrapper of the program's sees, that leaves errno alone, and never cancels.
 */
#pragma once

#include <sys/syscall.h>

#include "proto/base.h"

/* Returns the result, or a negative errno. */
PC_HOT long pc_raw_syscall(long number, long first, long second, long third)
{
#ifdef __x86_64__
	long result;

	__asm__ volatile("syscall"
	                 : "=a"(result)
	                 : "0"(number), "D"(first), "S"(second), "d"(third)
	                 : "rcx", "r11", "memory");
	return result;
#else
	register long result __asm__("x0") = first;
	register long x1 __asm__("x1") = second;
	register long x2 __asm__("x2") = third;
	register long x8 __asm__("x8") = number;

	__asm__ volatile("svc 0" : "+r"(result) : "r"(x1), "r"(x2), "r"(x8) : "memory");
	return result;
#endif
}
