/* PAPI's software-defined events, for C++11. Each method is the call of that name in sde_lib.h. */
#ifndef PCCLIENT_SDE_LIB_HPP
#define PCCLIENT_SDE_LIB_HPP

#include <exception>
#include <type_traits>

#include "sde_lib.h"

namespace papi_sde {

class PapiSde {
public:
	class CreatedCounter {
	public:
		CreatedCounter(papi_handle_t library, const char *name, int mode)
		{
			require(papi_sde_create_counter(library, name, mode, &handle));
		}
		template <typename T> int increment(const T &amount)
		{
			return papi_sde_inc_counter(handle, static_cast<long long>(amount));
		}
		int reset() { return papi_sde_reset_counter(handle); }

	private:
		void *handle = nullptr;
	};

	class Recorder {
	public:
		Recorder(papi_handle_t library, const char *name, size_t value_size,
		         int (*compare)(const void *, const void *))
		{
			require(papi_sde_create_recorder(library, name, value_size, compare, &handle));
		}
		template <typename T> int record(const T &value)
		{
			return papi_sde_record(handle, sizeof(value), &value);
		}
		int reset() { return papi_sde_reset_recorder(handle); }

	private:
		void *handle = nullptr;
	};

	class CountingSet {
	public:
		CountingSet(papi_handle_t library, const char *name)
		{
			require(papi_sde_create_counting_set(library, name, &handle));
		}
		template <typename T> int insert(const T &element, uint32_t type)
		{
			return insert(sizeof(element), element, type);
		}
		template <typename T> int insert(size_t key_size, const T &element, uint32_t type)
		{
			return papi_sde_counting_set_insert(handle, sizeof(element), key_size, &element, type);
		}
		template <typename T> int remove(size_t key_size, const T &element, uint32_t type)
		{
			return papi_sde_counting_set_remove(handle, key_size, &element, type);
		}

	private:
		void *handle = nullptr;
	};

	PapiSde(const char *name) : library(papi_sde_init(name)) {}

	template <typename T> int register_counter(const char *name, int mode, T &variable)
	{
		return papi_sde_register_counter(library, name, mode, type_of(&variable), &variable);
	}
	template <typename T, typename Data>
	int register_counter_cb(const char *name, int mode, T (*callback)(Data *), Data &data)
	{
		if (!std::is_same<T, long long>::value)
			return SDE_EINVAL;
		return papi_sde_register_counter_cb(library, name, mode, PAPI_SDE_long_long,
		                                    reinterpret_cast<papi_sde_fptr_t>(callback), &data);
	}
	int unregister_counter(const char *name) { return papi_sde_unregister_counter(library, name); }
	int describe_counter(const char *name, const char *description)
	{
		return papi_sde_describe_counter(library, name, description);
	}
	int add_counter_to_group(const char *name, const char *group, uint32_t operation)
	{
		return papi_sde_add_counter_to_group(library, name, group, operation);
	}

	/* Each gives an object for the caller to delete, or nullptr. */
	CreatedCounter *create_counter(const char *name, int mode)
	{
		return create<CreatedCounter>(name, mode);
	}
	Recorder *create_recorder(const char *name, size_t value_size,
	                          int (*compare)(const void *, const void *))
	{
		return create<Recorder>(name, value_size, compare);
	}
	CountingSet *create_counting_set(const char *name) { return create<CountingSet>(name); }

private:
	static int type_of(const long long *) { return PAPI_SDE_long_long; }
	static int type_of(const int *) { return PAPI_SDE_int; }
	static int type_of(const double *) { return PAPI_SDE_double; }
	static int type_of(const float *) { return PAPI_SDE_float; }

	static void require(int result)
	{
		if (result != SDE_OK)
			throw std::exception();
	}

	template <typename Kind, typename... Arguments> Kind *create(Arguments... arguments)
	{
		try {
			return new Kind(library, arguments...);
		} catch (const std::exception &) {
			return nullptr;
		}
	}

	papi_handle_t library;
};

template <typename T> PapiSde::CreatedCounter &operator+=(PapiSde::CreatedCounter &counter, T amount)
{
	counter.increment(amount);
	return counter;
}

inline PapiSde::CreatedCounter &operator++(PapiSde::CreatedCounter &counter)
{
	return counter += 1;
}

inline PapiSde::CreatedCounter &operator--(PapiSde::CreatedCounter &counter)
{
	return counter += -1;
}

} // namespace papi_sde

#endif
