/* What the program exits with, unless it passes on a command's status. */
#ifndef FUW_COMMON_STATUS_H
#define FUW_COMMON_STATUS_H

enum exit_status { STATUS_OK = 0, STATUS_FAILED = 1, STATUS_USAGE = 2 };

#endif
