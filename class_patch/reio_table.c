/** @file reio_table.c From a table to x_e(z), tau_reio and z_reio. Part of eor-gp; LGPL-3.0-or-later, as CLASS. */

#include "reio_table.h"

#define column(name, index_z) pth->thermodynamics_table[(index_z)*pth->th_size+pth->index_th_##name]

/** Integral from 0 to z of the table: constant below its first row, linear between rows, zero above the last. */
static double table_integral(struct thermodynamics * pth, double z) {

  struct reio_row * rows = pth->reio_table_rows;
  int low = 0, high = pth->reio_table_size-1;
  double dz;

  if (z <= rows[low].z)
    return z*rows[low].value;
  if (z >= rows[high].z)
    return rows[high].integral;

  while (high-low > 1) {
    int middle = (low+high)/2;
    if (rows[middle].z <= z)
      low = middle;
    else
      high = middle;
  }
  dz = z-rows[low].z;
  return rows[low].integral
    + dz*(rows[low].value + (rows[high].value-rows[low].value)*dz/(rows[high].z-rows[low].z)/2.);
}

/** Electrons per hydrogen atom from the second ionization of helium, as in reio_camb. */
static double helium(struct thermodynamics * pth, double z) {
  return pth->fHe*(1.+tanh((pth->helium_fullreio_redshift-z)/pth->helium_fullreio_width))/2.;
}

/**
 * x_e at z, given the residual x_rec of recombination. The table is averaged over one cell of the
 * thermodynamics grid, so that steps and features narrower than a cell keep their optical depth.
 */
double reio_table_xe(struct thermodynamics * pth, double z, double x_rec) {

  double dz = pth->reio_table_dz;
  double mean = (table_integral(pth, z+dz/2.) - table_integral(pth, z-dz/2.))/dz;

  if (pth->reio_table_is_Q)
    return x_rec + (1.+pth->fHe-x_rec)*mean + helium(pth, z);
  return MAX(mean, x_rec);
}

/**
 * Set the rate from which the perturbation module spaces its source times during reionization.
 *
 * CLASS's own rate divides by the opacity, so it asks for millions of times where a rough history touches
 * the floor, and it is local, so one long step can pass over a short episode. Here changes are measured
 * against a share of the ionized opacity, no step is shorter than half a cell, and steps shrink gradually
 * on the way to a feature.
 */
void reio_table_set_rate(struct thermodynamics * pth) {

  const double x_e_small = 0.02; /* changes in x_e well below this are not followed */
  const double growth = 1.;      /* largest change of the time scale per unit of conformal time */
  const double rate_max = 0.2;   /* per cell; at the default step size, a step is then half a cell */
  double * tau = pth->tau_table;
  double scale;
  int i;

  for (i = 0; pth->z_table[i] < pth->reio_table_z_start; i++) {
    double opacity = column(dkappa, i)*(1. + x_e_small/column(xe, i));
    double rate = sqrt(pow(column(dkappa, i), 2) + pow(column(ddkappa, i)/opacity, 2)
                       + fabs(column(dddkappa, i)/opacity));
    column(rate, i) = MIN(rate, rate_max/(tau[i]-tau[i+1]));
  }
  for (; i > 0; i--) {
    scale = 1./column(rate, i) + growth*(tau[i-1]-tau[i]);
    column(rate, i-1) = MAX(column(rate, i-1), 1./scale);
  }
  for (scale = 1./column(rate, 0); i < pth->tt_size-1; i++) {
    scale += growth*(tau[i]-tau[i+1]);
    column(rate, i+1) = MAX(column(rate, i+1), 1./scale);
    if (pth->z_table[i+1] < pth->reio_table_z_start)
      scale = 1./column(rate, i+1);
  }
}

/** Whether tau_reio and z_reio are measured from x_e(z) here. The tanh schemes take one of them as input. */
static int is_measured(struct thermodynamics * pth) {
  return pth->reio_parametrization == reio_table || pth->reio_parametrization == reio_inter
    || pth->reio_parametrization == reio_many_tanh || pth->reio_parametrization == reio_bins_tanh;
}

/** Forget the tanh's default z_reio, and any earlier history. */
void reio_measure_start(struct thermodynamics * pth) {

  if (!is_measured(pth))
    return;

  pth->z_reio = 0.;
  pth->reio_z_tau = _REIO_Z_TAU_;
  pth->reio_last_Q = 0.;
}

/** Follow the history down the redshift grid, noting where it begins and where Q last rises through 0.5. */
void reio_measure_point(struct thermodynamics * pth, int index_z, double x_e, double x_rec) {

  double z = pth->z_table[index_z];
  double Q;

  if (!is_measured(pth))
    return;

  Q = (x_e - x_rec - helium(pth, z))/(1.+pth->fHe-x_rec);
  if (Q > _REIO_NEUTRAL_) /* stop a few cells higher, where the spline of the opacity no longer rings after a step */
    pth->reio_z_tau = MAX(pth->reio_z_tau, pth->z_table[index_z+5]);
  if (Q >= 0.5 && pth->reio_last_Q < 0.5)
    pth->z_reio = z + (pth->z_table[index_z+1]-z)*(Q-0.5)/(Q-pth->reio_last_Q);
  pth->reio_last_Q = Q;
}

/** The lowest redshift at which a table of Q falls through 0.5, or 0. Unlike the grid, this resolves any step. */
static double half_ionized(struct thermodynamics * pth) {

  struct reio_row * row = pth->reio_table_rows;
  struct reio_row * last = row + pth->reio_table_size-1;

  for (; row < last; row++)
    if (row[0].value >= 0.5 && row[1].value < 0.5)
      return row[0].z + (row[1].z-row[0].z)*(row[0].value-0.5)/(row[0].value-row[1].value);
  return (last->value >= 0.5) ? last->z : 0.;
}

/** Settle z_reio, and read tau_reio off exp(-kappa), the column that the spectra use. */
int reio_measure_finish(struct background * pba, struct thermodynamics * pth) {

  int i = 0;

  if (!is_measured(pth))
    return _SUCCESS_;

  while (pth->z_table[i] < pth->reio_z_tau)
    i++;
  pth->tau_reio = -log(column(exp_m_kappa, i));
  if (pth->reio_parametrization == reio_table && pth->reio_table_is_Q)
    pth->z_reio = half_ionized(pth);
  class_call(background_tau_of_z(pba, pth->z_reio, &pth->conf_time_reio), pba->error_message, pth->error_message);
  return _SUCCESS_;
}
