/* The options of "perf stat" and "perf record" that pcctl does not have, and what to do instead. */
#pragma once

/*
 * The option is as it was typed: "-i", "--per-core" or "--pre=make". Gives NULL if it is not one of
 * perf's for that verb, and an empty text if it only asks for what pcctl does anyway.
 */
const char *perf_option_advice(const char *verb, const char *option);
