#include "cli/perf_options.h"

#include <string.h>

#include "proto/text.h"

#define NEEDLESS ""

struct advice {
	const char *options; /* each between spaces; NULL ends a table */
	const char *text;
};

static const struct advice for_stat[] = {
	{ " -B --big-num --scale --hybrid-merge --no-csv-summary ", NEEDLESS },
	{ " --all-user ", "end each event with :u" },
	{ " --all-kernel ", "end each event with :k" },
	{ " -g --group ", "put the events in braces, as in -e '{cycles,instructions}'" },
	{ " -i --no-inherit ", "use --per-thread for a row for each thread, or -t for one thread" },
	{ " -n --null ", "use -e duration_time" },
	{ " -S --sync --pre --post ", "run that before or after pcctl, in a loop of your shell" },
	{ " -v --verbose ", "'pcctl events --all' says why an event cannot be counted" },
	{ " -T --transaction --smi-cost --iostat ",
	  "name the events with -e, and write the formula with -M" },
	{ " --per-core --per-die --per-socket --per-node --per-cache --per-cluster "
	  "--percore-show-thread ",
	  "use -A for a row for each CPU, or choose the CPUs with -C" },
	{ " --for-each-cgroup ", "run one pcctl with -G for each cgroup, or see 'pcctl top'" },
	{ " --control ",
	  "use 'pcctl start', 'read --reset' and 'stop', or mark regions in the program" },
	{ " --cputype --no-merge ", "name each PMU, as in -e cpu_core/instructions/" },
	{ " --metric-only ", "use --json, and take its list 'metrics'" },
	{ " --metric-no-group --metric-no-merge --metric-no-threshold ",
	  "drop it; pcd groups the events of metrics by itself" },
	{ " --no-scale ", "use -x, and multiply each value by its percentage" },
	{ " --interval-clear ", "drop it, or see 'pcctl top'" },
	{ " --summary ", "use 'pcctl start' and 'read -I'; 'stop' then gives the totals" },
	{ " --table ", "run pcctl in a loop, with --append -o FILE.json" },
	{ " --quiet ", "use -o /dev/null" },
	{ " -b --bpf-prog --bpf-counters --bpf-attr-map ",
	  "drop it; pcd shares counters by itself, and counts no BPF programs" },
	{ " --pfm-events ", "give libpfm4's names to -e" },
	{ NULL, NULL },
};

static const struct advice for_record[] = {
	{ " --all-user --user-callchains -B --no-buildid -N --no-buildid-cache --no-bpf-event -P "
	  "--period --strict-freq ",
	  NEEDLESS },
	{ " -a --all-cpus -C --cpu -G --cgroup --all-cgroups -u --uid ",
	  "a profile is of one process; record each with -p, and give 'pcctl report' all the "
	  "files" },
	{ " --all-kernel --kernel-callchains --kcore --vmlinux --off-cpu ",
	  "only user mode is sampled; 'pcctl stat -e system_time' gives the time in the kernel" },
	{ " -D --delay --control --switch-output --switch-output-event --switch-max-files ",
	  "attach later with -p, or call pc_profile_start() in the program" },
	{ " -s --stat --per-thread -i --no-inherit ",
	  "drop it, and use 'pcctl report --per-thread'; -t samples one thread" },
	{ " -m --mmap-pages --mmap-flush --no-buffering --overwrite --aio --threads --affinity -r "
	  "--realtime -z --compression-level --max-size ",
	  "drop it; pcd sizes and empties the buffers, and the file is always compressed" },
	{ " --buildid-all --buildid-mmap --synth --tail-synthesize --num-thread-synthesize "
	  "--proc-map-timeout --debuginfod ",
	  "drop it; functions are named as the file is written, and DEBUGINFOD_URLS is obeyed" },
	{ " --timestamp-filename ", "give -o a folder, or a name with %p" },
	{ " -v --verbose --dry-run ", "'pcctl events --all' says which events there are" },
	{ " -n --no-samples --group --running-time ", "count with 'pcctl stat'" },
	{ " -b --branch-any -j --branch-filter -d --data --phys-data --data-page-size "
	  "--code-page-size -W --weight -I --intr-regs --user-regs -R --raw-samples -S --snapshot "
	  "--aux-sample --transaction --filter --exclude-perf --namespaces --clang-opt "
	  "--clang-path ",
	  "a profile holds only call stacks; drop it, or count with 'pcctl stat'" },
	{ " -T --timestamp --timestamp-boundary -k --clockid --sample-cpu --sample-identifier "
	  "--switch-events ",
	  "a profile sums its samples; drop it, or run perf itself under 'pcctl run'" },
	{ NULL, NULL },
};

static const struct advice for_report[] = {
	{ " --stdio --stdio2 --no-children --children --inline --demangle --force ", NEEDLESS },
	{ " --tui --gtk ", "use --html for a page that a browser shows" },
	{ " -g --call-graph -G --inverted ",
	  "see one function's callers with --filter NAME, or all with --svg, --html or --folded" },
	{ " -s ", "write --sort for perf's -s, and --sample-index for pprof's -sample_index" },
	{ " -T --threads --tid --pid --comms ", "use --per-thread" },
	{ " -d --dsos -S --symbols -n --show-nr-samples --show-total-period --percent-limit ",
	  "use --csv or --json, which have every function with its file and its amount" },
	{ NULL, NULL },
};

const char *perf_option_advice(const char *verb, const char *option)
{
	struct phrase word = phrase(" %.*s ", (int)strcspn(option, "="), option);
	const struct advice *advice = NULL;

	if (strcasecmp(verb, "stat") == 0)
		advice = for_stat;
	if (strcasecmp(verb, "record") == 0)
		advice = for_record;
	if (strcasecmp(verb, "report") == 0)
		advice = for_report;
	while (advice && advice->options && !strstr(advice->options, word.text))
		advice++;
	return advice ? advice->text : NULL;
}
