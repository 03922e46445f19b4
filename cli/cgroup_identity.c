#include "cli/cgroup_identity.h"

#include <string.h>

#define HEX "0123456789abcdef"

/* The way down a path. */
struct walk {
	struct cgroup_identity found;
	bool in_delegated;
	bool is_in_unit;   /* a service or a scope has been passed */
	bool is_near_root; /* all names so far were slices, or the folders for the kubelet's pods */
	const char *kubepods; /* the QoS class, where the last name may hold the kubelet's pods */
	bool is_in_docker;    /* the last name was "docker" */
};

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text);

	return length > strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

/* Guaranteed pods have no cgroup for their class. */
static const char *take_qos(const char **text)
{
	static const char *const classes[] = { "burstable", "besteffort" };

	for (size_t i = 0; i < PC_LENGTH(classes); i++) {
		if (after(*text, classes[i])) {
			*text += strlen(classes[i]);
			return classes[i];
		}
	}
	return NULL;
}

/* "podUID" and a suffix. The uid is a UUID, or for a static pod the hash of its manifest. */
static bool take_pod(struct walk *walk, const char *text, const char *suffix, const char *qos)
{
	const char *uid = after(text, "pod");
	size_t length = uid ? strspn(uid, HEX "-_") : 0;

	if (!length || length >= sizeof(walk->found.pod_uid) || strcmp(uid + length, suffix) != 0)
		return false;
	for (size_t i = 0; i < length; i++)
		walk->found.pod_uid[i] = (char)(uid[i] == '_' ? '-' : uid[i]);
	walk->found.qos = qos;
	return true;
}

/* The systemd driver's [ROOT-]kubepods[-QOS]-podUID.slice. */
static bool take_pod_slice(struct walk *walk, const char *name)
{
	const char *rest = strstr(name, "kubepods-");

	if (!rest || (rest != name && rest[-1] != '-'))
		return false;
	rest += strlen("kubepods-");
	const char *qos = take_qos(&rest);
	if (qos && *rest++ != '-')
		return false;
	return take_pod(walk, rest, ".slice", qos ? qos : "guaranteed");
}

static bool take_container_id(struct walk *walk, const char *text, const char *runtime)
{
	if (!text || strspn(text, HEX) != CONTAINER_ID_LENGTH ||
	    (text[CONTAINER_ID_LENGTH] && strcmp(text + CONTAINER_ID_LENGTH, ".scope") != 0))
		return false;
	memcpy(walk->found.container_id, text, CONTAINER_ID_LENGTH);
	walk->found.runtime = runtime;
	return true;
}

/* crio-conmon-ID and libpod-conmon-ID hold a container's monitor, and match none of these. */
static bool take_container(struct walk *walk, const char *name)
{
	static const struct {
		const char *prefix, *runtime;
	} forms[] = {
		{ "cri-containerd-", "containerd" },
		{ "nerdctl-", "containerd" },
		{ "crio-", "cri-o" },
		{ "docker-", "docker" },
		{ "libpod-", "podman" },
		{ "libpod-payload-", "podman" },
	};

	for (size_t i = 0; i < PC_LENGTH(forms); i++)
		if (take_container_id(walk, after(name, forms[i].prefix), forms[i].runtime))
			return true;
	return (walk->is_in_docker || *walk->found.pod_uid) &&
	       take_container_id(walk, name, walk->is_in_docker ? "docker" : "");
}

/*
 * Where the kubelet has the systemd driver and containerd has not, containerd makes one folder
 * named SLICE:cri-containerd:ID in its own service.
 */
static bool take_pod_in_containerd(struct walk *walk, char *name)
{
	static const char infix[] = ":cri-containerd:";
	char *middle = strstr(name, infix);
	struct walk tried = *walk;

	if (!middle || strcmp(walk->found.unit, "containerd.service") != 0 || walk->in_delegated)
		return false;
	*middle = '\0';
	if (!take_pod_slice(&tried, name) ||
	    !take_container_id(&tried, middle + strlen(infix), "containerd"))
		return false;
	*walk = tried;
	return true;
}

/* Only root makes names near the root, whoever has been given a cgroup further down. */
static bool is_roots_choice(const struct walk *walk)
{
	return !walk->in_delegated || walk->is_near_root;
}

static bool take_pod_or_container(struct walk *walk, char *name)
{
	if (take_container(walk, name))
		return true;
	if (*walk->found.pod_uid)
		return false;
	if (walk->is_in_unit)
		return take_pod_in_containerd(walk, name);
	return is_roots_choice(walk) &&
	       (take_pod_slice(walk, name) ||
	        (walk->kubepods && take_pod(walk, name, "", walk->kubepods)));
}

/* As for systemd, the unit is the first that is no slice, or else the last slice. */
static void take_unit(struct walk *walk, const char *name, bool repeats_an_id)
{
	static const char *const kinds[] = { ".service", ".scope", ".socket", ".mount", ".swap" };
	bool is_slice = ends_with(name, ".slice"), is_unit = is_slice;

	for (size_t i = 0; i < PC_LENGTH(kinds); i++)
		is_unit |= ends_with(name, kinds[i]);
	if (is_unit && !walk->is_in_unit && is_roots_choice(walk))
		/* systemd puts an underscore before a name that could be one of the kernel's files.
		 */
		snprintf(walk->found.unit, sizeof(walk->found.unit), "%s",
		         repeats_an_id ? "" : name + (*name == '_'));
	walk->is_in_unit |= is_unit && !is_slice;
}

/* The cgroupfs drivers have kubepods[/QOS]/podUID/ID and docker/ID. */
static void note_parent(struct walk *walk, const char *name)
{
	const char *rest = name, *qos = walk->kubepods ? take_qos(&rest) : NULL;

	walk->kubepods = strcmp(name, "kubepods") == 0 ? "guaranteed" : *rest ? NULL : qos;
	walk->is_in_docker = strcmp(name, "docker") == 0;
	walk->is_near_root &= walk->kubepods || ends_with(name, ".slice");
}

struct cgroup_identity cgroup_identify(const char *path, bool in_delegated)
{
	struct walk walk = { .found = { .qos = "", .runtime = "", .beneath = "" },
		             .in_delegated = in_delegated,
		             .is_near_root = true };
	char name[NAME_MAX + 1];

	while (*(path += strspn(path, "/")) && !*walk.found.container_id) {
		size_t length = strcspn(path, "/");

		snprintf(name, sizeof(name), "%.*s", (int)length, path);
		path += length;
		bool has_id = take_pod_or_container(&walk, name);
		if (has_id)
			walk.found.beneath = path;
		take_unit(&walk, name, has_id);
		note_parent(&walk, name);
	}
	return walk.found;
}
