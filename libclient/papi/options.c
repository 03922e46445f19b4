/* Options of event sets and of the library. */
#include "libclient/papi/components.h"
#include "libclient/papi/eventset.h"

static int choose_domain(int domain, int *ret)
{
	if (domain < PAPI_DOM_MIN || domain > PAPI_DOM_MAX)
		return papi_fail(PAPI_EINVAL);

	/* As in PAPI, "all" is all that the caller may have. */
	int available = domain == PAPI_DOM_USER ? domain : cpu_component()->available_domains;
	if (domain != PAPI_DOM_ALL && (domain & PAPI_DOM_KERNEL & ~available))
		return papi_fail_loudly(PAPI_EPERM,
		                        "kernel mode needs a grant; ask to join a group under "
		                        "'kernel_mode' in pcd.conf");
	if (!(domain & available))
		return papi_fail(PAPI_EINVAL_DOM);
	*ret = domain & available;
	return PAPI_OK;
}

static int check_cpus_allowed(void)
{
	return cpu_component()->cpu
	               ? PAPI_OK
	               : papi_fail_loudly(PAPI_EPERM, "CPUs are for root and monitors; see "
	                                              "'monitors' in pcd.conf");
}

static int choose_granularity(int granularity, int *ret)
{
	if (granularity == PAPI_GRN_PROCG)
		return papi_fail(PAPI_ECMP);
	if (granularity < PAPI_GRN_MIN || granularity > PAPI_GRN_MAX ||
	    (granularity & (granularity - 1)))
		return papi_fail(PAPI_EINVAL);

	int r = granularity >= PAPI_GRN_SYS ? check_cpus_allowed() : PAPI_OK;
	if (r == PAPI_OK)
		*ret = granularity;
	return r;
}

static int handle_in(int option, const PAPI_option_t *value)
{
	switch (option) {
	case PAPI_DOMAIN:
		return value->domain.eventset;
	case PAPI_GRANUL:
		return value->granularity.eventset;
	case PAPI_INHERIT:
		return value->inherit.eventset;
	case PAPI_MULTIPLEX:
		return value->multiplex.eventset;
	case PAPI_CPU_ATTACH:
		return value->cpu.eventset;
	default:
		return value->attach.eventset;
	}
}

static bool is_of_a_set(int option)
{
	return option == PAPI_DOMAIN || option == PAPI_GRANUL || option == PAPI_INHERIT ||
	       option == PAPI_MULTIPLEX || option == PAPI_CPU_ATTACH || option == PAPI_ATTACH ||
	       option == PAPI_DETACH;
}

static int set_in(struct eventset *set, int option, const PAPI_option_t *value)
{
	int r = PAPI_OK;

	switch (option) {
	case PAPI_DOMAIN:
		return choose_domain(value->domain.domain, &set->domain);
	case PAPI_GRANUL:
		return choose_granularity(value->granularity.granularity, &set->granularity);
	case PAPI_INHERIT:
		set->inherits = value->inherit.inherit != PAPI_INHERIT_NONE;
		break;
	case PAPI_MULTIPLEX:
		r = set->is_multiplexed ? papi_fail(PAPI_EINVAL) : PAPI_OK;
		set->is_multiplexed = true;
		break;
	case PAPI_CPU_ATTACH:
		if ((r = check_cpus_allowed()) == PAPI_OK)
			set->cpu = value->cpu.cpu_num;
		break;
	case PAPI_ATTACH:
		if (set->tid != NOT_ATTACHED || value->attach.tid > INT_MAX)
			return papi_fail(PAPI_EINVAL);
		set->tid = (long)value->attach.tid;
		break;
	default:
		r = set->tid == NOT_ATTACHED ? papi_fail(PAPI_EINVAL) : PAPI_OK;
		set->tid = NOT_ATTACHED;
	}
	return r;
}

int PAPI_set_opt(int option, PAPI_option_t *value)
{
	struct eventset *set;

	if (!value)
		return papi_fail(PAPI_EINVAL);
	if (is_of_a_set(option)) {
		int r = eventset_find_stopped(handle_in(option, value), &set);

		return r == PAPI_OK ? set_in(set, option, value) : r;
	}

	switch (option) {
	case PAPI_DEFDOM:
		return choose_domain(value->defdomain.domain, &default_domain);
	case PAPI_DEFGRN:
		return choose_granularity(value->defgranularity.granularity, &default_granularity);
	case PAPI_DEBUG:
		papi_debug.handler = value->debug.handler;
		return PAPI_set_debug(value->debug.level);
	case PAPI_DEF_MPX_NS:
	case PAPI_DEF_ITIMER:
	case PAPI_DEF_ITIMER_NS:
		return PAPI_OK;
	default:
		return papi_fail(PAPI_ENOSUPP);
	}
}

static int get_from(const struct eventset *set, int option, PAPI_option_t *value)
{
	switch (option) {
	case PAPI_DOMAIN:
		value->domain.domain = set->domain;
		return PAPI_OK;
	case PAPI_GRANUL:
		value->granularity.granularity = set->granularity;
		return PAPI_OK;
	case PAPI_INHERIT:
		value->inherit.inherit = set->inherits;
		return PAPI_OK;
	case PAPI_MULTIPLEX:
		return set->is_multiplexed;
	case PAPI_CPU_ATTACH:
		value->cpu.cpu_num = (unsigned)set->cpu;
		return set->cpu != NOT_ATTACHED;
	default:
		value->attach.tid = set->tid == NOT_ATTACHED ? 0 : (unsigned long)set->tid;
		return (set->tid != NOT_ATTACHED) == (option == PAPI_ATTACH);
	}
}

static int get_pointer(int option, PAPI_option_t *value, int component)
{
	struct eventset *set;

	if (is_of_a_set(option)) {
		int r = eventset_find(handle_in(option, value), &set);

		return r == PAPI_OK ? get_from(set, option, value) : r;
	}
	if (option == PAPI_DEBUG)
		value->debug = papi_debug;
	else if (option == PAPI_PRELOAD)
		value->preload = (PAPI_preload_info_t){ "LD_PRELOAD", ' ', "LD_LIBRARY_PATH", ':' };
	else if (option == PAPI_HWINFO)
		value->hw_info = (PAPI_hw_info_t *)PAPI_get_hardware_info();
	else if (option == PAPI_EXEINFO)
		value->exe_info = (PAPI_exe_info_t *)PAPI_get_executable_info();
	else if (option == PAPI_SHLIBINFO)
		value->shlib_info = (PAPI_shlib_info_t *)PAPI_get_shared_lib_info();
	else if (option == PAPI_COMPONENTINFO)
		value->cmp_info = (PAPI_component_info_t *)PAPI_get_component_info(component);
	else
		return papi_fail(PAPI_ENOSUPP);
	return PAPI_OK;
}

int PAPI_get_cmp_opt(int option, PAPI_option_t *value, int component)
{
	if (component < 0 || component >= COMPONENT_COUNT)
		return papi_fail(PAPI_ENOCMP);

	switch (option) {
	case PAPI_DEFDOM:
		return default_domain;
	case PAPI_DEFGRN:
		return default_granularity;
	case PAPI_MAX_HWCTRS:
		return PAPI_num_cmp_hwctrs(component);
	case PAPI_MAX_MPX_CTRS:
		return PC_EVENTS_MAX;
	case PAPI_CLOCKRATE:
		return PAPI_get_hardware_info()->cpu_max_mhz;
	case PAPI_MAX_CPUS:
		return PAPI_get_hardware_info()->totalcpus;
	case PAPI_LIB_VERSION:
		return PAPI_VERSION;
	default:
		return value ? get_pointer(option, value, component) : papi_fail(PAPI_EINVAL);
	}
}

int PAPI_get_opt(int option, PAPI_option_t *value)
{
	return PAPI_get_cmp_opt(option, value, COMPONENT_CPU);
}

int PAPI_set_domain(int domain)
{
	return choose_domain(domain, &default_domain);
}

int PAPI_set_cmp_domain(int domain, int component)
{
	return component == COMPONENT_CPU ? PAPI_set_domain(domain) : papi_fail(PAPI_ECMP);
}

int PAPI_set_granularity(int granularity)
{
	return choose_granularity(granularity, &default_granularity);
}

int PAPI_set_cmp_granularity(int granularity, int component)
{
	return component == COMPONENT_CPU ? PAPI_set_granularity(granularity)
	                                  : papi_fail(PAPI_ECMP);
}

int PAPI_set_multiplex(int set)
{
	return PAPI_set_opt(PAPI_MULTIPLEX, &(PAPI_option_t){ .multiplex.eventset = set });
}

int PAPI_get_multiplex(int set)
{
	return PAPI_get_opt(PAPI_MULTIPLEX, &(PAPI_option_t){ .multiplex.eventset = set });
}

int PAPI_attach(int set, unsigned long tid)
{
	return PAPI_set_opt(PAPI_ATTACH, &(PAPI_option_t){ .attach = { set, tid } });
}

int PAPI_detach(int set)
{
	return PAPI_set_opt(PAPI_DETACH, &(PAPI_option_t){ .attach.eventset = set });
}
