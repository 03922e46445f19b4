/* Joins the PMU to QEMU. With -icount, one thread runs every CPU, so nothing here is locked. */
#include "qemu/osdep.h"

#include "cpu.h"
#include "exec/helper-proto.h"
#include "qemu/error-report.h"
#include "tcg/helper-tcg.h"

#include "events.h"
#include "hooks.h"
#include "pmu.h"

void apic_deliver_pmi(DeviceState *dev);

static struct lab_pmu pmus[256];

static struct lab_pmu *pmu_of(CPUX86State *env)
{
	int index = env_cpu(env)->cpu_index;
	struct lab_pmu *pmu = &pmus[index];

	if (pmu->core)
		return pmu;
	pmu->tally = &env->lab;
	pmu->core = lab_core_find(env->cpuid_version, index);
	if (!pmu->core) {
		error_report("the lab has no PMU for the CPU signature %#x", env->cpuid_version);
		exit(1);
	}
	return pmu;
}

static void interrupt(CPUState *cpu, run_on_cpu_data unused)
{
	apic_deliver_pmi(X86_CPU(cpu)->apic_state);
}

/* QEMU lets no interrupt be raised in the middle of a block. */
static void pass_on_interrupt(CPUX86State *env)
{
	struct lab_pmu *pmu = pmu_of(env);

	if (pmu->wants_interrupt)
		async_run_on_cpu(env_cpu(env), interrupt, RUN_ON_CPU_NULL);
	pmu->wants_interrupt = false;
}

static void answer(CPUX86State *env, uint64_t value)
{
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
	pass_on_interrupt(env);
}

/* What every CPU has counted so far keeps the old rates. */
static bool steer(uint32_t msr, uint64_t value)
{
	CPUState *cpu;

	for (cpu = first_cpu; cpu; cpu = CPU_NEXT(cpu))
		lab_pmu_catch_up(pmu_of(cpu->env_ptr));

	bool taken = lab_events_steer(msr, value);

	for (cpu = first_cpu; cpu; cpu = CPU_NEXT(cpu)) {
		lab_pmu_resume(pmu_of(cpu->env_ptr));
		pass_on_interrupt(cpu->env_ptr);
	}
	return taken;
}

bool lab_wrmsr(CPUX86State *env)
{
	uint32_t msr = env->regs[R_ECX];
	uint64_t value = (uint32_t)env->regs[R_EAX] | env->regs[R_EDX] << 32;

	if (lab_is_steering(msr)) {
		if (!steer(msr, value))
			raise_exception_err(env, EXCP0D_GPF, 0);
		return true;
	}
	if (!lab_pmu_wrmsr(pmu_of(env), msr, value))
		return false;
	pass_on_interrupt(env);
	return true;
}

bool lab_rdmsr(CPUX86State *env)
{
	uint64_t value;

	if (!lab_pmu_rdmsr(pmu_of(env), env->regs[R_ECX], &value))
		return false;
	answer(env, value);
	return true;
}

void helper_lab_rdpmc(CPUX86State *env)
{
	bool allowed = env->cr[4] & CR4_PCE_MASK || !(env->hflags & HF_CPL_MASK);
	uint64_t value;

	if (!allowed || !lab_pmu_rdpmc(pmu_of(env), env->regs[R_ECX], &value))
		raise_exception_ra(env, EXCP0D_GPF, GETPC());
	answer(env, value);
}

void helper_lab_check(CPUX86State *env)
{
	lab_pmu_catch_up(pmu_of(env));
	lab_pmu_resume(pmu_of(env));
	pass_on_interrupt(env);
}

void lab_cpuid(CPUX86State *env, uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
	struct lab_cpuid leaf = { *eax, *ebx, *ecx, *edx };

	lab_core_describe(pmu_of(env)->core, env->regs[R_EAX], env->regs[R_ECX], &leaf);
	*eax = leaf.eax;
	*ebx = leaf.ebx;
	*ecx = leaf.ecx;
	*edx = leaf.edx;
}
