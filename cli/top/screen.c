#include "cli/top/screen.h"

#include <curses.h>
#include <sys/param.h>
#include <wchar.h>

#include "proto/error.h"
#include "proto/text.h"

enum {
	FIRST_RATES_MS = 250,
	OTHER_LINES = 3, /* the caption, the titles and the keys */
};

struct screen {
	struct top_model *model;
	struct order order;
	long first_row;
	uint64_t next_update_ns;
	char failure[PC_MESSAGE_SIZE];
};

/* ncurses would wrap a long line into the next. */
static void draw_line(int y, const char *text, attr_t look)
{
	wchar_t wide[1024];
	size_t length = mbstowcs(wide, text, PC_LENGTH(wide));
	int fitting = 0;

	for (int width = 0; length != (size_t)-1 && fitting < (int)length; fitting++)
		if ((width += MAX(0, wcwidth(wide[fitting]))) > COLS)
			break;
	attrset(look);
	mvhline(y, 0, ' ' | look, COLS);
	mvaddnwstr(y, 0, wide, fitting);
}

static void draw(struct screen *screen)
{
	PC_AUTO(free) char *text = layout_render(screen->model, screen->order, (size_t)COLS);
	long room = LINES - OTHER_LINES, n_rows = HASH_COUNT(screen->model->rows);
	char *rest = text;

	screen->first_row = MAX(0, MIN(screen->first_row, n_rows - room));
	erase();
	draw_line(0, *screen->failure ? screen->failure : layout_caption(screen->model).text,
	          A_BOLD);
	if (n_rows && rest)
		draw_line(1, strsep(&rest, "\n"), A_REVERSE);
	for (long row = -screen->first_row; rest && row < room; row++) {
		const char *line = strsep(&rest, "\n");

		if (row >= 0)
			draw_line(2 + (int)row, line, A_NORMAL);
	}
	if (room > 0)
		draw_line(LINES - 1,
		          "1 jobs  2 cgroups  3 CPUs  ←→ sort  r reverse  ↑↓ scroll  q quit",
		          A_DIM);
	refresh();
}

static void update(struct screen *screen, uint64_t next_in_ms)
{
	pc_text_escape(top_update(screen->model) < 0 ? pc_last_error() : "", PC_ESCAPE_CONTROLS,
	               screen->failure, sizeof(screen->failure));
	screen->next_update_ns = pc_now_ns() + next_in_ms * PC_NS_PER_MS;
}

static void change_view(struct screen *screen, enum view view)
{
	top_clear(screen->model);
	screen->model->view = view;
	screen->first_row = 0;
	update(screen, FIRST_RATES_MS);
}

static void obey(struct screen *screen, int key)
{
	size_t n_columns = layout_count_columns(screen->model);
	size_t column = MIN(screen->order.column, n_columns - 1);

	if (key >= '1' && key < '1' + VIEW_ANY)
		change_view(screen, (enum view)(key - '1'));
	else if (key == '\t')
		change_view(screen, (screen->model->view + 1) % VIEW_ANY);
	else if (key == KEY_RIGHT || key == '>')
		screen->order.column = (column + 1) % n_columns;
	else if (key == KEY_LEFT || key == '<')
		screen->order.column = (column + n_columns - 1) % n_columns;
	else if (key == 'r' || key == 'R')
		screen->order.reversed = !screen->order.reversed;
	else if (key == KEY_DOWN || key == KEY_NPAGE)
		screen->first_row += key == KEY_DOWN ? 1 : LINES - OTHER_LINES;
	else if (key == KEY_UP || key == KEY_PPAGE)
		screen->first_row -= key == KEY_UP ? 1 : LINES - OTHER_LINES;
}

int screen_run(struct top_model *model, struct order order, uint64_t interval_ms, uint64_t rounds)
{
	struct screen screen = { model, order, 0,
		                 pc_now_ns() + MIN(interval_ms, FIRST_RATES_MS) * PC_NS_PER_MS,
		                 "" };
	SCREEN *terminal = newterm(NULL, stdout, stdin);

	if (!terminal)
		return pc_fail(-EOPNOTSUPP, "this terminal is unknown; set TERM, or use --batch");
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);

	/* A terminal that has hung up gives no key, and does not wait for one either. */
	for (uint64_t done = 0; (!rounds || done < rounds) && isatty(STDIN_FILENO);) {
		uint64_t now_ns = pc_now_ns();

		if (now_ns >= screen.next_update_ns) {
			update(&screen, interval_ms);
			done++;
			continue;
		}
		draw(&screen);
		timeout((int)((screen.next_update_ns - now_ns) / PC_NS_PER_MS) + 1);

		int key = getch();
		if (key == 'q' || key == 'Q')
			break;
		obey(&screen, key);
	}
	endwin();
	delscreen(terminal);
	return 0;
}
