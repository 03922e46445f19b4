#include "cli/unwind/unwinder.h"

#include "libclient/profile/writer/grow.h"
#include "proto/error.h"

struct known_rule {
	const struct rule *rule; /* or NULL */
	struct rule *owned;
};

static int learn_rule(struct unwinder *unwinder, struct pc_frame frame, struct known_rule *ret)
{
	*ret = (struct known_rule){ 0 };
	if (frame.file >= unwinder->data->n_files)
		return 0;

	struct unwind_tables **tables =
		pc_cache_value(&unwinder->tables, &frame.file, sizeof(frame.file), sizeof(*tables));
	if (!tables ||
	    (!*tables && !(*tables = unwind_tables_new(&unwinder->data->files[frame.file]))))
		return -ENOMEM;
	return unwind_tables_find(*tables, frame.offset, &ret->rule, &ret->owned);
}

static int identify(struct unwinder *unwinder, struct pc_frame frame, uint32_t *ret)
{
	struct known_rule *rules = pc_grow(unwinder->rules, unwinder->frames.count, sizeof(*rules));
	size_t id = 0;

	if (!rules)
		return -ENOMEM;
	unwinder->rules = rules;

	int r = pc_id_table_add(&unwinder->frames, &frame, sizeof(frame), &id);
	*ret = (uint32_t)id;
	return r > 0 ? learn_rule(unwinder, frame, &unwinder->rules[id]) : r;
}

struct walk {
	struct registers registers;
	struct stack_image stack;
	const struct rule *last_rule; /* NULL in the innermost frame */
};

/* A return address may belong to the function after the call. */
static struct pc_frame frame_of(const struct walk *walk, const struct pc_code_map *code)
{
	bool is_return_address = walk->last_rule && walk->last_rule->kind != RULE_SIGNAL;

	return pc_code_map_find(code, walk->registers.values[REGISTER_PC] - is_return_address);
}

/* Code without tables, as a JIT compiler makes it, usually keeps a frame pointer. */
static const struct rule *rule_to_follow(const struct walk *walk, const struct rule *rule)
{
	bool is_on_chain = walk->last_rule == &rule_by_frame_pointer;
	bool lacks_sp = walk->registers.unknown >> REGISTER_SP & 1;

	if (rule && (!lacks_sp || rule->kind == RULE_OUTERMOST))
		return rule;
	return is_on_chain && !walk->registers.values[REGISTER_FP] ? &rule_outermost
	                                                           : &rule_by_frame_pointer;
}

/* A caller's frame lies further up, unless a signal switched stacks. Only a leaf may have none. */
static bool step(struct walk *walk, const struct rule *rule)
{
	uint64_t sp = walk->registers.values[REGISTER_SP];
	bool may_be_leaf = !walk->last_rule || walk->last_rule->kind == RULE_SIGNAL;

	walk->last_rule = rule;
	return rule_apply(rule, &walk->stack, &walk->registers) &&
	       (rule->kind == RULE_SIGNAL ||
	        walk->registers.values[REGISTER_SP] >= sp + !may_be_leaf);
}

static enum pc_cut cause_of_failure(const struct walk *walk, uint32_t stack_size)
{
	const struct stack_image *stack = &walk->stack;
	bool is_guess = walk->last_rule == &rule_by_frame_pointer;
	bool is_just_beyond = stack->missed - stack->start < 2 * (uint64_t)stack->size;

	return stack->size >= stack_size && stack->missed >= stack->start &&
	                       (!is_guess || is_just_beyond)
	               ? PC_CUT_COPY_SIZE
	               : PC_CUT_NO_RULE;
}

/* Goroutines begin so, in place of a rule that says so. Right after a leaf, the rule is wrong. */
static bool is_null_caller(const struct walk *walk, uint32_t depth)
{
	return !walk->registers.values[REGISTER_PC] && walk->last_rule != &rule_by_frame_pointer &&
	       depth > 1;
}

static bool is_in_file(const struct unwinder *unwinder, struct pc_frame frame)
{
	const char *path =
		frame.file < unwinder->data->n_files ? unwinder->data->files[frame.file].path : "";

	/* The kernel calls anonymous memory "//anon". */
	return path[0] == '/' && path[1] != '/';
}

static int end(struct unwound_stack *stack, enum pc_cut cut)
{
	stack->cut = cut;
	return 0;
}

int unwinder_unwind(struct unwinder *unwinder, const struct pc_stack_copy *copy,
                    struct unwound_stack *ret)
{
	struct walk walk = { .registers = registers_of_sample(copy->registers) };

	walk.stack = (struct stack_image){ walk.registers.values[REGISTER_SP], copy->bytes,
		                           copy->size, 0 };
	ret->may_skip_callers = false;
	for (ret->depth = 0; ret->depth < PC_STACK_DEPTH_MAX;) {
		struct pc_frame frame = frame_of(&walk, &copy->code);
		uint32_t *id = &ret->frames[ret->depth];

		if (ret->depth && frame.file == SIZE_MAX)
			return end(ret,
			           is_null_caller(&walk, ret->depth) ? PC_CUT_NOT : PC_CUT_NO_RULE);
		if (identify(unwinder, frame, id) < 0)
			return pc_fail_no_memory();
		ret->depth++;

		const struct rule *rule = rule_to_follow(&walk, unwinder->rules[*id].rule);
		if (rule->kind == RULE_OUTERMOST)
			return end(ret, PC_CUT_NOT);
		if (!step(&walk, rule))
			return end(ret, cause_of_failure(&walk, unwinder->data->stack_size));
		/* A function that keeps no frame pointer leaves an outer caller's in place. */
		ret->may_skip_callers |= !unwinder->rules[*id].rule && is_in_file(unwinder, frame);
	}
	return end(ret, PC_CUT_DEPTH);
}

struct pc_frame unwinder_frame(const struct unwinder *unwinder, uint32_t id)
{
	struct pc_frame frame = *(const struct pc_frame *)pc_id_table_key(&unwinder->frames, id);
	const struct rule *rule = unwinder->rules[id].rule;

	/* A handler returns to the very start of this code, which no call precedes. */
	frame.offset += rule && rule->kind == RULE_SIGNAL;
	return frame;
}

static void free_tables(void *value)
{
	unwind_tables_free(*(struct unwind_tables **)value);
}

void unwinder_clear(struct unwinder *unwinder)
{
	for (size_t id = 0; id < unwinder->frames.count; id++)
		free(unwinder->rules[id].owned);
	free(PC_MOVE(unwinder->rules));
	pc_cache_clear(&unwinder->tables, free_tables);
	pc_id_table_clear(&unwinder->frames);
}
