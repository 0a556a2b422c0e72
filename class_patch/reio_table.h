/** @file reio_table.h Tabulated reionization histories. Part of eor-gp; LGPL-3.0-or-later, as CLASS. */

#ifndef __REIO_TABLE__
#define __REIO_TABLE__

#include "parser.h"
#include "thermodynamics.h"

#define _REIO_ROWS_MAX_ 1000000 /**< longest table */
#define _REIO_Z_MAX_ 150.       /**< highest redshift at which a table may be ionized */
#define _REIO_Z_TAU_ 30.        /**< tau_reio runs at least to this redshift */
#define _REIO_NEUTRAL_ 1.e-4    /**< an ionized fraction up to this much above the floor counts as neutral */

/** One row of a table, with the integral of the interpolated value from z=0 up to it. */
struct reio_row {
  double z;
  double value;
  double integral;
};

int reio_table_read(struct file_content * pfc, struct precision * ppr, struct thermodynamics * pth, ErrorMsg errmsg);

double reio_table_xe(struct thermodynamics * pth, double z, double x_rec);

void reio_table_set_rate(struct thermodynamics * pth);

void reio_measure_start(struct thermodynamics * pth);

void reio_measure_point(struct thermodynamics * pth, int index_z, double x_e, double x_rec);

int reio_measure_finish(struct background * pba, struct thermodynamics * pth);

#endif
