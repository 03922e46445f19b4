#include "libclient/profile/load_writer.h"
#include "libclient/profile/writer/pprof_writer.h"

int pc_load_writer(pc_file_writer **ret)
{
	*ret = pc_pprof_write;
	return 0;
}
