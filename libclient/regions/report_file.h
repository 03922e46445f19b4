/* The report that a process leaves as it exits. */
#pragma once

/* Does nothing if the process has no regions, or if only "pcctl stat" is to report them. */
void pc_report_file_write(void);
