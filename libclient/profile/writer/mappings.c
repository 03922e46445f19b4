#include "libclient/profile/writer/mappings.h"

#include <string.h>

#include "libclient/profile/writer/mapped_file.h"

enum {
	BUILD_ID_MAX = 64, /* in bytes */
};

/* For the caller to free. */
static char *plain_path(const char *path)
{
	static const char deleted[] = " (deleted)";
	size_t length = strlen(path);

	if (length > strlen(deleted) && strcmp(path + length - strlen(deleted), deleted) == 0)
		length -= strlen(deleted);
	return strndup(path, length);
}

static struct phrase build_id_of(const struct pc_symbols *symbols)
{
	int size = symbols->build_id_size;
	struct phrase id = { "" };

	for (ptrdiff_t i = 0; i < size && size <= BUILD_ID_MAX; i++)
		snprintf(id.text + 2 * i, 3, "%02x", symbols->build_id[i]);
	return id;
}

static void put_mapping(struct pc_pprof_output *out, const struct pc_used_file *file)
{
	Pc__Pprof__Mapping mapping = PC__PPROF__MAPPING__INIT;

	mapping.id = file->id;
	mapping.limit = INT64_MAX;
	mapping.path = pc_pprof_string(out, file->path);
	mapping.build_id = pc_pprof_string(out, build_id_of(&file->code.symbols).text);
	mapping.has_functions = true;
	mapping.has_files = mapping.has_lines = mapping.has_inlined_frames =
		file->code.symbols.dwarf != NULL;
	PC_PPROF_PUT(out, .n_mappings = 1, .mappings = (Pc__Pprof__Mapping *[]){ &mapping });
}

static void open_file(struct pc_pprof_output *out, struct pc_used_file *file,
                      const struct pc_mapped_file *mapped)
{
	/* The first is from the kernel's records. /proc has the others, or no name at all. */
	static const char *const anonymous[] = { "//anon", "[anon:", "[heap]", "[stack]" };
	int r = 0;

	file->is_anonymous = !*mapped->path ||
	                     pc_text_starts_with_any(mapped->path, anonymous, PC_LENGTH(anonymous));
	file->mapped_ns = *mapped->path == '/' ? mapped->mapped_ns : 0;
	file->path = plain_path(file->is_anonymous ? "[anon]" : mapped->path);
	if (!file->path)
		r = -ENOMEM;
	else if (*file->path == '/' || strcmp(file->path, PC_VDSO_PATH) == 0)
		r = pc_code_file_open(&file->code, file->path, mapped->inode, mapped->mapped_ns);

	out->is_out_of_memory |= r == -ENOMEM;
	if (r == -ESTALE)
		pc_pprof_comment(out,
		                 phrase("%s has gone or changed since it ran, so its functions "
		                        "have no names",
		                        pc_quote(file->path).text));
}

struct pc_used_file *pc_mappings_use(struct pc_mappings *mappings, size_t index)
{
	const struct pc_profile_data *data = mappings->data;

	if (index >= data->n_files)
		return NULL;
	if (!mappings->files)
		mappings->files = calloc(data->n_files, sizeof(struct pc_used_file *));
	if (mappings->files && !mappings->files[index] &&
	    (mappings->files[index] = calloc(1, sizeof(struct pc_used_file))))
		open_file(mappings->out, mappings->files[index], &data->files[index]);

	struct pc_used_file *file = mappings->files ? mappings->files[index] : NULL;
	mappings->out->is_out_of_memory |= !file;
	return file;
}

/* In the order in which they were mapped, since pprof takes the first for the program. */
void pc_mappings_put(struct pc_mappings *mappings)
{
	uint64_t count = 0;

	for (size_t i = 0; mappings->files && i < mappings->data->n_files; i++) {
		if (!mappings->files[i])
			continue;
		mappings->files[i]->id = ++count;
		put_mapping(mappings->out, mappings->files[i]);
	}
}

void pc_mappings_clear(struct pc_mappings *mappings)
{
	for (size_t i = 0; mappings->files && i < mappings->data->n_files; i++) {
		PC_AUTO(free) struct pc_used_file *file = mappings->files[i];

		if (!file)
			continue;
		pc_code_file_clear(&file->code);
		free(file->path);
	}
	free(PC_MOVE(mappings->files));
}
