#include "events.h"

#include <stddef.h>

#include "steering.h"

#define CYCLES_PER_INSTRUCTION 2
#define MILLION 1000000
#define MAX_RATES 64
/* Retiring 26, bad speculation 13, front end 51 and back end 165; then their parts of level 2. */
#define DEFAULT_SHARES 0x66200a08a5330d1aULL

struct rate {
	uint64_t event, per_million;
};

static struct steering {
	struct rate rates[MAX_RATES];
	unsigned n_rates;
	uint64_t chosen, shares, factor, cpi;
} steering;

static const unsigned lanes[LAB_FORMATS] = { 1, 1, 2, 4, 4, 8 };

/* Sets of formats, as bits. */
enum {
	SCALAR = 0x03,
	PACKED = 0x3c,
	DOUBLE = 0x15,
	SINGLE = 0x2a,
	ANY_FORMAT = 0x3f
};
enum {
	ANY_OPERATION = 0xf
};

/* Both vendors count a fused multiply-add twice. */
static uint64_t arithmetic(const uint64_t *tally, unsigned operations, unsigned formats,
                           bool by_lane)
{
	uint64_t sum = 0;

	for (int operation = 0; operation < LAB_OPERATIONS; operation++)
		for (int format = 0; format < LAB_FORMATS; format++)
			if (operations >> operation & formats >> format & 1)
				sum += tally[LAB_FP + LAB_FORMATS * operation + format] *
				       (operation == LAB_FUSED ? 2 : 1) *
				       (by_lane ? lanes[format] : 1);
	return sum;
}

/* From bit 2, the mask has one bit for each pair of formats. A fused multiply-add counts once. */
static uint64_t instructions_by_width(const uint64_t *tally, unsigned mask)
{
	uint64_t sum = 0;

	for (int operation = 0; operation < LAB_OPERATIONS; operation++)
		for (int format = 0; format < LAB_FORMATS; format++)
			if (mask >> (2 + format / 2) & 1)
				sum += tally[LAB_FP + LAB_FORMATS * operation + format];
	return sum;
}

static bool count_flops(enum lab_flops style, unsigned code, unsigned mask, const uint64_t *tally,
                        uint64_t *ret)
{
	static const unsigned zen5_types[8] = { ANY_FORMAT,      0,
		                                SCALAR & SINGLE, PACKED & SINGLE,
		                                SCALAR & DOUBLE, PACKED & DOUBLE };
	static const unsigned precisions[4] = { 0, DOUBLE, SINGLE, ANY_FORMAT };

	if (code == 0xc7 && (style == LAB_FLOPS_AVX512 || (style == LAB_FLOPS_AVX2 && mask < 0x40)))
		*ret = arithmetic(tally, ANY_OPERATION, mask, false);
	else if (code == 0xc8 && style == LAB_FLOPS_CRESTMONT && mask < 4)
		*ret = arithmetic(tally, ANY_OPERATION, precisions[mask], true);
	else if (code == 0x03 && (style == LAB_FLOPS_ZEN || style == LAB_FLOPS_ZEN4))
		*ret = arithmetic(tally, mask, ANY_FORMAT, true);
	else if (code == 0x03 && style == LAB_FLOPS_ZEN5)
		*ret = arithmetic(tally, mask, zen5_types[mask >> 5], true);
	else if (code == 0x08 && (style == LAB_FLOPS_ZEN4 || style == LAB_FLOPS_ZEN5))
		*ret = instructions_by_width(tally, mask);
	else
		return false;
	return true;
}

/* Returns 0 for an event that is no measure of time. */
static unsigned ticks_per_instruction(const struct lab_core *core, uint64_t event)
{
	if (core->amd)
		return event == 0x76 || event == 0x100000120 ? CYCLES_PER_INSTRUCTION : 0;
	if (event == 0x3c || event == 0x13c || event == 0x300)
		return CYCLES_PER_INSTRUCTION;
	return event == 0x400 || event == 0x1a4 ? CYCLES_PER_INSTRUCTION * core->slots : 0;
}

static uint64_t natural_total(const struct lab_core *core, uint64_t event, const uint64_t *tally)
{
	unsigned code = (event & 0xff) | (event >> 24 & 0xf00), mask = event >> 8 & 0xff;
	uint64_t flops;

	if (event == 0xc0 || (event == 0x1c0 && !core->amd))
		return tally[LAB_INSTRUCTIONS];
	if (event == (core->amd ? 0xc2 : 0xc4))
		return tally[LAB_BRANCHES];
	if (code == 0xfff) /* the other half of one of AMD's paired counters */
		return 0;
	if (count_flops(core->flops, code, mask, tally, &flops))
		return flops;
	/* Events differ, so a count shows which one reached the register. */
	return tally[LAB_INSTRUCTIONS] * ((code + 3 * mask) % 251 + 1) / 1024;
}

static struct rate *find_rate(uint64_t event)
{
	for (unsigned i = 0; i < steering.n_rates; i++)
		if (steering.rates[i].event == event)
			return &steering.rates[i];
	return NULL;
}

static uint64_t factor(void)
{
	return steering.factor ? steering.factor : 1;
}

/*
 * A real CPU that stalls does less in the same time and cycles. The guest's clock is the number of
 * instructions run, so here each of them counts for less.
 */
static uint64_t slowed(uint64_t total)
{
	return steering.cpi ? (__uint128_t)total * CYCLES_PER_INSTRUCTION / steering.cpi : total;
}

uint64_t lab_event_total(const struct lab_core *core, uint64_t event, const uint64_t *tally)
{
	const struct rate *rate = find_rate(event);
	unsigned ticks = ticks_per_instruction(core, event);

	if (rate)
		return (__uint128_t)slowed(tally[LAB_INSTRUCTIONS]) * rate->per_million / MILLION;
	/* Magnified cycles would make the NMI watchdog see a lockup. */
	if (ticks)
		return tally[LAB_INSTRUCTIONS] * ticks;
	return slowed(natural_total(core, event, tally)) * factor();
}

uint64_t lab_event_step(uint64_t event)
{
	const struct rate *rate = find_rate(event);

	/* No instruction does more than a fused multiply-add of eight lanes. */
	return rate ? rate->per_million / MILLION + 1 : 16 * factor();
}

uint64_t lab_topdown_shares(void)
{
	return steering.shares ? steering.shares : DEFAULT_SHARES;
}

static bool set_rate(uint64_t event, uint64_t per_million)
{
	struct rate *rate = find_rate(event);

	if (!rate && steering.n_rates == MAX_RATES)
		return false;
	if (!rate)
		rate = &steering.rates[steering.n_rates++];
	*rate = (struct rate){ event, per_million };
	return true;
}

bool lab_events_steer(uint32_t msr, uint64_t value)
{
	switch (msr) {
	case LAB_RESET:
		steering = (struct steering){ 0 };
		return true;
	case LAB_CHOOSE_EVENT:
		steering.chosen = value;
		return !(value & ~LAB_EVENT_BITS);
	case LAB_SET_RATE:
		return set_rate(steering.chosen, value);
	case LAB_SET_SHARES:
		steering.shares = value;
		return true;
	case LAB_MAGNIFY:
		steering.factor = value;
		return true;
	case LAB_SET_CPI:
		if (value < CYCLES_PER_INSTRUCTION)
			return false;
		steering.cpi = value;
		return true;
	default:
		return false;
	}
}
