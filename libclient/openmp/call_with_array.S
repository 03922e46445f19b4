/* See call_with_array.h. The words that no register takes go on the stack, aligned to 16 bytes. */
#if defined(__x86_64__)
#include <cet.h>
#endif

	.text
	.globl pc_call_with_array
	.hidden pc_call_with_array
	.type pc_call_with_array, %function
	.p2align 4
pc_call_with_array:
	.cfi_startproc
#if defined(__x86_64__)
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	mov %rdi, %r11
	mov %rsi, %r10
	test $1, %dl
	jz 2f
	push %rax
	jmp 2f
1:	push -8(%r10, %rdx, 8)
	dec %rdx
2:	cmp $6, %rdx
	ja 1b
	and $-16, %rsp			/* moves it only if no word is there */
	mov (%r10), %rdi
	mov 8(%r10), %rsi
	mov 16(%r10), %rdx
	mov 24(%r10), %rcx
	mov 32(%r10), %r8
	mov 40(%r10), %r9
	xor %eax, %eax			/* a variadic function has no vector arguments */
	call *%r11
	leave
	.cfi_def_cfa %rsp, 8
	ret
#elif defined(__aarch64__)
	stp x29, x30, [sp, #-16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	mov x29, sp
	.cfi_def_cfa_register x29
	mov x9, x0
	mov x10, x1
	subs x2, x2, #8
	b.ls 2f
	add x3, x2, #1
	and x3, x3, #-2
	sub sp, sp, x3, lsl #3
	add x4, x10, #64
1:	sub x2, x2, #1
	ldr x3, [x4, x2, lsl #3]
	str x3, [sp, x2, lsl #3]
	cbnz x2, 1b
2:	ldp x0, x1, [x10]
	ldp x2, x3, [x10, #16]
	ldp x4, x5, [x10, #32]
	ldp x6, x7, [x10, #48]
	blr x9
	mov sp, x29
	ldp x29, x30, [sp], #16
	.cfi_def_cfa sp, 0
	.cfi_restore x29
	.cfi_restore x30
	ret
#endif
	.cfi_endproc
	.size pc_call_with_array, . - pc_call_with_array

	.section .note.GNU-stack, "", %progbits
