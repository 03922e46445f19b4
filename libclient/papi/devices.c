/* PAPI's component "sysdetect". Its only type of device is the CPU, and all CPUs are one device. */
#include "libclient/machine/machine.h"
#include "libclient/papi/errors.h"

/* Its address is the handle. */
static char cpu_type;

/* As in PAPI, the call after the last type fails, and the one after that starts again. */
int PAPI_enum_dev_type(int types, void **type)
{
	static _Thread_local bool has_given;

	if (!type)
		return papi_fail(PAPI_EINVAL);
	has_given = !has_given && (types & PAPI_DEV_TYPE_ENUM__CPU);
	*type = has_given || types == PAPI_DEV_TYPE_ENUM__FIRST ? &cpu_type : NULL;
	return *type ? PAPI_OK : PAPI_EINVAL;
}

static int give_number(void *value, int number)
{
	*(int *)value = number;
	return PAPI_OK;
}

static int give_text(void *value, const char *text)
{
	*(const char **)value = text;
	return PAPI_OK;
}

int PAPI_get_dev_type_attr(void *type, PAPI_dev_type_attr_e attribute, void *value)
{
	if (type != &cpu_type || !value)
		return papi_fail(PAPI_EINVAL);

	switch (attribute) {
	case PAPI_DEV_TYPE_ATTR__INT_PAPI_ID:
		return give_number(value, PAPI_DEV_TYPE_ID__CPU);
	case PAPI_DEV_TYPE_ATTR__INT_VENDOR_ID:
		return give_number(value, PAPI_get_hardware_info()->vendor);
	case PAPI_DEV_TYPE_ATTR__INT_COUNT:
		return give_number(value, 1);
	case PAPI_DEV_TYPE_ATTR__CHAR_NAME:
		return give_text(value, PAPI_get_hardware_info()->vendor_string);
	case PAPI_DEV_TYPE_ATTR__CHAR_STATUS:
		return give_text(value, "Device Initialized");
	default:
		return papi_fail(PAPI_ENOSUPP);
	}
}

/* Its attributes are four facts, each of the same four caches. A cache that is unknown gives 0. */
static int cache_fact(int attribute)
{
	static const struct {
		int level, type;
	} caches[] = { { 1, PAPI_MH_TYPE_INST },
		       { 1, PAPI_MH_TYPE_DATA },
		       { 2, PAPI_MH_TYPE_UNIFIED },
		       { 3, PAPI_MH_TYPE_UNIFIED } };
	size_t index = (size_t)(attribute - PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_SIZE);
	size_t which = index % PC_LENGTH(caches);
	const PAPI_mh_level_t *level =
		&PAPI_get_hardware_info()->mem_hierarchy.level[caches[which].level - 1];

	for (size_t i = 0; i < PC_LENGTH(level->cache); i++) {
		const PAPI_mh_cache_info_t *cache = &level->cache[i];
		int facts[] = { cache->size, cache->line_size, cache->num_lines,
			        cache->associativity };

		if (cache->type == caches[which].type)
			return facts[index / PC_LENGTH(caches)];
	}
	return 0;
}

/* PAPI's own tool indexes an array with this unchecked, so even a CPU that is offline gets a value.
 */
static int give_node_of(void *value, int cpu)
{
	struct machine_node node;

	for (unsigned i = 0; cpu >= 0 && cpu < PC_CPUS_MAX && machine_node(i, &node); i++)
		if (pc_cpuset_has(&node.cpus, cpu))
			return give_number(value, (int)i);
	give_number(value, 0);
	return papi_fail(PAPI_EINVAL);
}

static int give_node_fact(void *value, int index, int attribute)
{
	struct machine_node node;

	if (index < 0 || !machine_node((unsigned)index, &node))
		return papi_fail(PAPI_EINVAL);
	return give_number(value, attribute == PAPI_DEV_ATTR__CPU_UINT_NUMA_MEM_SIZE
	                                  ? (int)(node.memory_kib / 1024)
	                                  : (int)pc_cpuset_count(&node.cpus));
}

int PAPI_get_dev_attr(void *type, int index, PAPI_dev_attr_e attribute, void *value)
{
	const PAPI_hw_info_t *hardware = PAPI_get_hardware_info();

	if (type != &cpu_type || !value)
		return papi_fail(PAPI_EINVAL);
	if (attribute >= PAPI_DEV_ATTR__CPU_UINT_L1I_CACHE_SIZE &&
	    attribute <= PAPI_DEV_ATTR__CPU_UINT_L3U_CACHE_ASSOC)
		return give_number(value, cache_fact(attribute));

	switch (attribute) {
	case PAPI_DEV_ATTR__CPU_CHAR_NAME:
		return give_text(value, hardware->model_string);
	case PAPI_DEV_ATTR__CPU_UINT_SOCKET_COUNT:
		return give_number(value, hardware->sockets);
	case PAPI_DEV_ATTR__CPU_UINT_NUMA_COUNT:
		return give_number(value, hardware->nnodes);
	case PAPI_DEV_ATTR__CPU_UINT_CORE_COUNT:
		return give_number(value, hardware->cores);
	case PAPI_DEV_ATTR__CPU_UINT_THREAD_COUNT:
		return give_number(value, hardware->totalcpus);
	case PAPI_DEV_ATTR__CPU_UINT_FAMILY:
		return give_number(value, hardware->cpuid_family);
	case PAPI_DEV_ATTR__CPU_UINT_MODEL:
		return give_number(value, hardware->cpuid_model);
	case PAPI_DEV_ATTR__CPU_UINT_STEPPING:
		return give_number(value, hardware->cpuid_stepping);
	case PAPI_DEV_ATTR__CPU_UINT_THR_NUMA_AFFINITY:
		return give_node_of(value, index);
	case PAPI_DEV_ATTR__CPU_UINT_NUMA_MEM_SIZE:
	case PAPI_DEV_ATTR__CPU_UINT_THR_PER_NUMA:
		return give_node_fact(value, index, attribute);
	default:
		return papi_fail(PAPI_ENOSUPP);
	}
}
