/* Part of QEMU's x86 translator: generated code counts what it runs, so totals are exact. */
#pragma once

static size_t lab_offset(enum lab_mode mode, enum lab_class class)
{
	return offsetof(CPUX86State, lab.of) + sizeof(uint64_t) * (mode * LAB_CLASSES + class);
}

static void lab_tally(DisasContext *s, enum lab_class class, int amount)
{
	size_t offset = lab_offset(CPL(s) == 3 ? LAB_USER : LAB_KERNEL, class);
	TCGv_i64 total = tcg_temp_new_i64();

	tcg_gen_ld_i64(total, cpu_env, offset);
	tcg_gen_addi_i64(total, total, amount);
	tcg_gen_st_i64(total, cpu_env, offset);
	tcg_temp_free_i64(total);
}

/* Once a block, so an overflow skids by at most one block. */
static void lab_check_overflow(void)
{
	TCGv_i64 total = tcg_temp_new_i64(), other = tcg_temp_new_i64();
	TCGLabel *not_yet = gen_new_label();

	tcg_gen_ld_i64(total, cpu_env, lab_offset(LAB_KERNEL, LAB_INSTRUCTIONS));
	tcg_gen_ld_i64(other, cpu_env, lab_offset(LAB_USER, LAB_INSTRUCTIONS));
	tcg_gen_add_i64(total, total, other);
	tcg_gen_ld_i64(other, cpu_env, offsetof(CPUX86State, lab.next_check));
	tcg_gen_brcond_i64(TCG_COND_LTU, total, other, not_yet);
	gen_helper_lab_check(cpu_env);
	gen_set_label(not_yet);
	tcg_temp_free_i64(total);
	tcg_temp_free_i64(other);
}

static bool lab_is_branch(CPUX86State *env, DisasContext *s, int opcode)
{
	switch (opcode) {
	case 0x70 ... 0x7f:   /* conditional */
	case 0x180 ... 0x18f: /* conditional and far away */
	case 0xc2 ... 0xc3:   /* return */
	case 0xe0 ... 0xe3:   /* loop */
	case 0xe8 ... 0xeb:   /* call, jump */
		return true;
	case 0xff: {
		int operation = translator_ldub(env, &s->base, s->pc) >> 3 & 7;

		return operation >= 2 && operation <= 5; /* indirect call or jump */
	}
	default:
		return false;
	}
}

static int lab_operation(X86DecodedInsn *insn)
{
	if (insn->e.cpuid == X86_FEAT_FMA)
		return LAB_FUSED;
	if (insn->e.gen == gen_VADD || insn->e.gen == gen_VSUB)
		return LAB_ADD;
	if (insn->e.gen == gen_VMUL)
		return LAB_MULTIPLY;
	return insn->e.gen == gen_VDIV ? LAB_DIVIDE : -1;
}

static void lab_tally_arithmetic(DisasContext *s, X86DecodedInsn *insn)
{
	int operation = lab_operation(insn);

	if (operation < 0)
		return;

	bool fused = operation == LAB_FUSED;
	bool scalar = fused ? (insn->b & 9) == 9 : s->prefix & (PREFIX_REPZ | PREFIX_REPNZ);
	bool is_double = fused ? s->vex_w : s->prefix & (PREFIX_DATA | PREFIX_REPNZ);
	int format = (scalar ? 0 : s->vex_l ? 4 : 2) + !is_double;

	lab_tally(s, LAB_FP + LAB_FORMATS * operation + format, 1);
}
