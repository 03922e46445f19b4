/* pcd starts as root, reads what only root may, and splits into the server and its helpers. */
#include <getopt.h>
#include <pwd.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "daemon/bpf/program.h"
#include "daemon/counting/cgroup.h"
#include "daemon/counting/opener_client.h"
#include "daemon/events/catalog.h"
#include "daemon/events/metrics.h"
#include "daemon/events/pmu.h"
#include "daemon/events/preset_check.h"
#include "daemon/events/presets.h"
#include "daemon/events/tracepoint.h"
#include "daemon/ini_file.h"
#include "daemon/log.h"
#include "daemon/opener/file_opener.h"
#include "daemon/opener/opener.h"
#include "daemon/restart/fdstore.h"
#include "daemon/server/config_loader.h"
#include "daemon/server/connection.h"
#include "daemon/server/listener.h"
#include "daemon/server/reload_client.h"
#include "daemon/server/server.h"
#include "daemon/sessions/config.h"
#include "daemon/sessions/config_files.h"
#include "daemon/watches/watch_check.h"
#include "proto/close_range.h"
#include "proto/error.h"
#include "proto/records_folder.h"
#include "proto/standard_fds.h"
#include "proto/text.h"

enum {
	EXIT_USAGE = 2,
};

struct options {
	const char *config;
	const char *socket;
	const char *user;
	bool check_config;
	bool reload;
	bool is_private;
};

static const char usage[] =
	"Usage: pcd [OPTION]...\n"
	"Count CPU events on behalf of this machine's users. Runs in the foreground.\n"
	"\n"
	"  --config FILE   read FILE and FILE.d/*.conf (default: " CONFIG_DEFAULT_PATH ")\n"
	"  --socket PATH   listen on PATH (default: " PC_DEFAULT_SOCKET ")\n"
	"  --user NAME     run as NAME after start-up (default: pcd, else nobody)\n"
	"  --check-config  check the configuration, print its settings, and exit\n"
	"  --reload        make the running pcd read its files again, and fail if it cannot\n"
	"  --private       serve only this user, quietly, until the parent exits\n"
	"  --help, --version\n";

/* Returns an exit status, or -1 to go on. */
static int parse_options(int argc, char **argv, struct options *options)
{
	static const struct option known[] = {
		{ "config", required_argument, NULL, 'c' },
		{ "socket", required_argument, NULL, 's' },
		{ "user", required_argument, NULL, 'u' },
		{ "check-config", no_argument, NULL, 'k' },
		{ "reload", no_argument, NULL, 'r' },
		{ "private", no_argument, NULL, 'p' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};

	for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
		switch (option) {
		case 'c':
			options->config = optarg;
			break;
		case 's':
			options->socket = optarg;
			break;
		case 'u':
			options->user = optarg;
			break;
		case 'k':
			options->check_config = true;
			break;
		case 'r':
			options->reload = true;
			break;
		case 'p':
			options->is_private = true;
			break;
		case 'h':
		case 'V':
			fputs(option == 'h' ? usage : "pcd " PC_VERSION "\n", stdout);
			return EXIT_SUCCESS;
		default:
			fputs("Try 'pcd --help'.\n", stderr);
			return EXIT_USAGE;
		}
	}
	if (options->reload && (options->config || options->check_config)) {
		log_line(LOG_ERR, "--reload goes only with --socket; a running pcd reads the files "
		                  "that it was started with");
		return EXIT_USAGE;
	}
	if (optind == argc)
		return -1;
	log_line(LOG_ERR, "unexpected argument '%s'; try 'pcd --help'",
	         pc_quote(argv[optind]).text);
	return EXIT_USAGE;
}

static int load_presets(void)
{
	const char *path = presets_site_path(config.presets);

	if (*config.presets || access(path, R_OK) == 0)
		return presets_load(path);
	if (errno != ENOENT)
		log_line(LOG_WARNING, "cannot read %s: %m; only the built-in presets apply", path);
	return presets_load(NULL);
}

static int load_metrics(void)
{
	const char *path = metrics_site_path(config.metrics);
	bool is_in_use = *config.metrics || access(path, R_OK) == 0;

	if (!is_in_use && errno != ENOENT)
		log_line(LOG_WARNING, "cannot read %s: %m; only the built-in metrics apply", path);
	PC_AUTO(close) int site = is_in_use ? ini_open(path) : -1;
	return is_in_use && site < 0 ? site : metrics_load(site, path);
}

/* What only shows once the machine's events are known. */
static int check_site_files(void)
{
	int r = presets_check(presets_site_path(config.presets));

	return r < 0 ? r : metrics_check(metrics_site_path(config.metrics));
}

static const char *config_path(const struct options *options)
{
	return options->config ? options->config : CONFIG_DEFAULT_PATH;
}

static int load_names(void)
{
	tracepoints_load(TRACEPOINT_FOLDER);
	return pmus_load(PMU_FOLDER);
}

static void unload_names(void)
{
	catalog_forget();
	pmus_unload();
	tracepoints_unload();
}

static int configure(const struct options *options)
{
	int r = 0;

	if (options->is_private && !options->config)
		config = config_defaults();
	else
		r = config_load(config_path(options), !options->config, &config);
	if (r == 0)
		r = load_presets();
	return r < 0 ? r : load_metrics();
}

static int say_valid(const char *path, FILE *file, void *n_files)
{
	(void)file;
	++*(size_t *)n_files;
	printf("%s is valid\n", pc_quote(path).text);
	return 0;
}

static int check_and_print(const struct options *options)
{
	const char *path = config_path(options);
	size_t n_files = 0;

	int r = load_names();
	if (r == 0)
		r = check_site_files();
	if (r == 0)
		r = watches_check(&config);
	if (r == 0)
		watches_warn_of_missing(&config);
	unload_names();
	if (r == 0 && pc_records_folder_check_private(options->socket, config.job_records) < 0)
		log_line(LOG_WARNING, "jobs will get no records: %s", pc_error_message());

	if (r == 0 && (options->config || !options->is_private))
		r = config_files_visit(path, !options->config, say_valid, &n_files);
	if (r < 0)
		return r;
	if (!n_files)
		printf("%s is not in use, so the defaults apply\n", pc_quote(path).text);
	if (access(presets_site_path(config.presets), R_OK) == 0)
		say_valid(presets_site_path(config.presets), NULL, &n_files);
	if (access(metrics_site_path(config.metrics), R_OK) == 0)
		say_valid(metrics_site_path(config.metrics), NULL, &n_files);
	config_print(&config, stdout);
	return fflush(stdout) == 0 ? 0 : pc_fail(-EIO, "cannot print the settings: %m");
}

static int find_user(const char *name, struct identity *ret)
{
	const struct passwd *user = getpwnam(name ? name : "pcd");

	if (!user && !name)
		user = getpwnam("nobody");
	if (!user)
		return pc_fail(-ESRCH, "there is no user '%s'; create it, or choose another --user",
		               pc_quote(name ? name : "pcd").text);
	if (user->pw_uid == 0 || user->pw_gid == 0)
		return pc_fail(-EINVAL,
		               "--user %s has root's uid or group; choose an unprivileged user",
		               pc_quote(user->pw_name).text);
	*ret = (struct identity){ user->pw_uid, user->pw_gid };
	return 0;
}

/* Quotas are what limit users. A root in a container may not be able to lift the hard limits. */
static void raise_limits(void)
{
	static const int resources[] = { RLIMIT_NOFILE, RLIMIT_MEMLOCK };
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	setrlimit(RLIMIT_MEMLOCK, &limit);
	for (size_t i = 0; i < PC_LENGTH(resources); i++) {
		getrlimit(resources[i], &limit);
		limit.rlim_cur = limit.rlim_max;
		setrlimit(resources[i], &limit);
	}
}

/* Returns twice, as fork() does. The child has its end of the socket as stdin, and no other. */
static pid_t fork_helper(const char *name, int *ret_socket)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return pc_fail(pc_errno(), "cannot start %s: %m", name);
	PC_AUTO(close) int ours = ends[0], theirs = ends[1];

	pid_t pid = fork();
	if (pid < 0)
		return pc_fail(pc_errno(), "cannot start %s: %m", name);
	if (pid > 0) {
		*ret_socket = pc_move_fd(&ours);
		return pid;
	}

	/* A signal to the whole group is the server's to act on. Its exit ends the helpers. */
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	prctl(PR_SET_NAME, name, 0, 0, 0);
	dup2(pc_move_fd(&theirs), STDIN_FILENO);
	ours = -1;
	pc_close_from(STDERR_FILENO + 1);
	return 0;
}

/* The file opener is the loader's child, so that the server never holds its socket. */
static int run_config_loader(const struct options *options, const struct identity *user)
{
	const struct config_paths paths = { config_path(options), presets_site_path(config.presets),
		                            PRESETS_DEFAULT_PATH };
	int files = -1;

	pid_t pid = user ? fork_helper("pcd-files", &files) : -1;
	if (pid == 0)
		_exit(file_opener_run(STDIN_FILENO, user, &paths) < 0);
	if (user && pid < 0)
		log_line(LOG_WARNING, "%s", pc_error_message());

	int r = config_loader_run(STDIN_FILENO, files, user, paths.config, !options->config);
	close_at_exit(&files);
	wait(NULL);
	return r;
}

static int fork_helpers(const struct options *options, const struct identity *user,
                        struct server_setup *setup)
{
	pid_t pid = fork_helper("pcd-opener", &setup->opener);

	if (pid == 0)
		_exit(opener_run(STDIN_FILENO, user) < 0);
	if (pid > 0 && !options->is_private &&
	    (pid = fork_helper("pcd-reader", &setup->config_loader)) == 0)
		_exit(run_config_loader(options, user) < 0);
	return pid < 0 ? pid : 0;
}

static void load_bpf_program(void)
{
	const char *root;

	if (config.cgroup_method)
		program_forgo("pcd.conf has 'cgroup_method = perf_event'");
	else if (cgroup_root(&root) < 0)
		program_forgo(pc_error_message());
	else
		program_load(root, &fdstore_inherited);
}

/* user is NULL for a daemon that was never root. */
static int split_and_serve(const struct options *options, const struct identity *user,
                           struct server_setup *setup)
{
	int r = fork_helpers(options, user, setup);

	if (r == 0)
		r = load_names();
	if (r == 0)
		r = opener_client_open(setup->opener, user != NULL);
	if (r == 0 && user && !options->is_private)
		load_bpf_program();
	if (r == 0 && (r = privilege_drop_all(user)) < 0)
		pc_error_set("the server cannot give up its privileges: %s", strerror(-r));
	if (r == 0)
		program_check();
	/* Such a preset or metric is refused when it is used. All else still works. */
	if (r == 0 && !options->is_private && check_site_files() < 0)
		log_line(LOG_WARNING, "%s", pc_error_message());
	if (r == 0)
		r = server_run(setup);

	unload_names();
	close_at_exit(&setup->opener);
	close_at_exit(&setup->config_loader);
	while (wait(NULL) > 0)
		continue;
	return r;
}

static int run(const struct options *options)
{
	bool privileged = privilege_is_root();
	struct identity user;

	int r = privileged ? find_user(options->user, &user) : 0;
	if (r < 0)
		return r;
	if (!privileged && options->user)
		return pc_fail(-EACCES, "--user needs root; without it, pcd runs as you");

	PC_AUTO(close) int listener = listener_open(fdstore_inherit(), options->socket);
	if (listener < 0)
		return listener;
	PC_AUTO(close)
	int parent = options->is_private ? (int)syscall(SYS_pidfd_open, getppid(), 0) : -1;

	struct server_setup setup = {
		.listener = listener,
		.opener = -1,
		.config_loader = -1,
		.config_path = config_path(options),
		.parent = parent,
		.only_uid = privileged && !options->is_private ? CONNECTION_ANY_UID : geteuid(),
	};
	log_line(LOG_INFO, "version " PC_VERSION " on %s, %s", pc_quote(listener_path()).text,
	         privileged ? "for all users"
	                    : "unprivileged: for this user only, with what the kernel allows");
	if (privileged && !options->is_private &&
	    pc_records_folder_approve(listener_path(), config.job_records) < 0)
		log_line(LOG_WARNING, "jobs will get no records: %s", pc_error_message());

	signal(SIGPIPE, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	raise_limits();
	return split_and_serve(options, privileged ? &user : NULL, &setup);
}

int main(int argc, char **argv)
{
	struct options options = { .socket = PC_DEFAULT_SOCKET };

	pc_reserve_standard_fds();
	int status = parse_options(argc, argv, &options);
	if (status >= 0)
		return status;
	if (options.is_private)
		log_set_threshold(LOG_ERR);

	int r = options.reload ? reload_and_wait(options.socket) : configure(&options);
	if (r == 0 && !options.reload)
		r = options.check_config ? check_and_print(&options) : run(&options);
	if (r < 0)
		log_line(LOG_ERR, "%s", pc_error_message());
	presets_unload();
	return r < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
