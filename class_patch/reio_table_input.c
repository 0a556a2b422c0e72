/** @file reio_table_input.c Reads and checks a reionization table. Part of eor-gp; LGPL-3.0-or-later, as CLASS. */

#include "reio_table.h"

#define _BLANKS_ " \t\r\n"
#define _ROUND_OFF_ 1.e-3 /**< a value this far outside its range is clipped; one further out is refused */
#define _XE_MAX_ 1.5      /**< above 1 + 2 f_He for any helium fraction up to 0.49 */

/** Fail with a message meant for the user, without the C condition that class_test() would quote. */
#define refuse_if(condition, ...)                        \
  if (condition) {                                       \
    snprintf(errmsg, _ERRORMSGSIZE_, __VA_ARGS__);       \
    return _FAILURE_;                                    \
  }

/** Parse a whole word, blanks around it aside, as a finite number. */
static int parse_number(const char * word, double * number) {
  char * end;
  *number = strtod(word, &end);
  return (end != word) && (end[strspn(end, _BLANKS_)] == '\0') && isfinite(*number);
}

/** Check one row and append it. Messages locate it as "<source> <position>". */
static int add_row(struct thermodynamics * pth, const char * z_word, const char * value_word,
                   const char * source, int position, ErrorMsg errmsg) {

  const char * name = pth->reio_table_is_Q ? "Q" : "x_e";
  double largest = pth->reio_table_is_Q ? 1. : _XE_MAX_;
  struct reio_row * rows = pth->reio_table_rows;
  int n = pth->reio_table_size;
  double z, value;

  refuse_if(n == _REIO_ROWS_MAX_, "%s %d: a table holds at most %d rows", source, position, _REIO_ROWS_MAX_);
  refuse_if(!parse_number(z_word, &z) || z < 0.,
            "%s %d: z is '%.40s'; expected a number, 0 or more", source, position, z_word);
  refuse_if(!parse_number(value_word, &value) || value < -_ROUND_OFF_ || value > largest + _ROUND_OFF_,
            "%s %d: %s is '%.40s'; expected a number from 0 to %g", source, position, name, value_word, largest);
  value = MIN(MAX(value, 0.), largest);

  if (n > 0 && z == rows[n-1].z) {
    refuse_if(value != rows[n-1].value, "%s %d: z = %.10g comes twice, with %s = %.10g and %.10g",
              source, position, z, name, rows[n-1].value, value);
    return _SUCCESS_;
  }
  refuse_if(n > 1 && (z > rows[n-1].z) != (rows[1].z > rows[0].z),
            "%s %d: z = %.10g follows %.10g; redshifts must rise throughout or fall throughout",
            source, position, z, rows[n-1].z);

  if ((n & (n-1)) == 0) { /* the storage doubles at each power of two */
    rows = realloc(rows, MAX(2*n, 1)*sizeof(struct reio_row));
    refuse_if(rows == NULL, "%s %d: out of memory", source, position);
    pth->reio_table_rows = rows;
  }
  rows[n].z = z;
  rows[n].value = value;
  pth->reio_table_size++;
  return _SUCCESS_;
}

/** Read one line of a file: a header, a comment, a blank or a row. */
static int read_line(struct thermodynamics * pth, char * line, int * has_header,
                     const char * source, int number, ErrorMsg errmsg) {

  char * rest, * first, * second, * third;
  int is_comment;

  line += strspn(line, _BLANKS_);
  is_comment = (line[0] == '#');
  line += strspn(line, "#");
  line[strcspn(line, "#")] = '\0';
  first = strtok_r(line, _BLANKS_, &rest);
  second = first ? strtok_r(NULL, _BLANKS_, &rest) : NULL;
  third = second ? strtok_r(NULL, _BLANKS_, &rest) : NULL;

  if (is_comment) {
    if (second && !third && !strcmp(first, "z") && (!strcmp(second, "Q") || !strcmp(second, "x_e"))) {
      refuse_if(*has_header && pth->reio_table_is_Q != (second[0] == 'Q'),
                "%s %d: the header '# z %s' contradicts an earlier one", source, number, second);
      pth->reio_table_is_Q = (second[0] == 'Q');
      *has_header = _TRUE_;
    }
    return _SUCCESS_;
  }
  if (!first)
    return _SUCCESS_;

  refuse_if(!*has_header, "%s %d: '%.40s' comes before any header; put '# z Q' or '# z x_e' above the rows",
            source, number, first);
  refuse_if(!second, "%s %d: '%.40s' is one column; expected two, separated by blanks", source, number, first);
  refuse_if(third, "%s %d: '%.40s' is a third column; expected two", source, number, third);
  return add_row(pth, first, second, source, number, errmsg);
}

static int read_file(struct thermodynamics * pth, const char * path, ErrorMsg errmsg) {

  char source[_ARGUMENT_LENGTH_MAX_+8];
  char * line = NULL;
  size_t capacity = 0;
  int number = 0, has_header = _FALSE_, status = _SUCCESS_;
  FILE * file = fopen(path, "r");

  refuse_if(file == NULL, "cannot open reio_table_file '%s'", path);
  snprintf(source, sizeof(source), "%s, line", path);
  while (status == _SUCCESS_ && getline(&line, &capacity, file) >= 0) {
    int byte_order_mark = strncmp(line, "\xEF\xBB\xBF", 3) ? 0 : 3;
    status = read_line(pth, line + byte_order_mark, &has_header, source, ++number, errmsg);
  }
  free(line);
  fclose(file);
  return status;
}

/** A comma-separated list, which continues over all the input entries of one name. */
struct list_reader {
  struct file_content * pfc;
  const char * name;
  int next_entry;
  char * rest;
  FileArg text;
};

/** The next item of the list, or NULL at its end. */
static char * next_item(struct list_reader * list) {

  while (list->rest == NULL && list->next_entry < list->pfc->size) {
    int index = list->next_entry++;
    if (!strcmp(list->pfc->name[index], list->name)) {
      list->pfc->read[index] = _TRUE_;
      list->rest = strcpy(list->text, list->pfc->value[index]);
    }
  }
  return strsep(&list->rest, ",");
}

static int read_lists(struct thermodynamics * pth, struct file_content * pfc, ErrorMsg errmsg) {

  struct list_reader zs = {pfc, "reio_table_z"};
  struct list_reader values = {pfc, pth->reio_table_is_Q ? "reio_table_Q" : "reio_table_xe"};

  for (int number = 1; ; number++) {
    char * z = next_item(&zs), * value = next_item(&values);
    if (!z && !value)
      return _SUCCESS_;
    refuse_if(!z || !value, "%s has %d values, but %s has more",
              z ? values.name : zs.name, number-1, z ? zs.name : values.name);
    if (add_row(pth, z, value, "reio_table, row", number, errmsg) == _FAILURE_)
      return _FAILURE_;
  }
}

static int is_given(struct file_content * pfc, const char * name) {
  for (int index = 0; index < pfc->size; index++)
    if (!strcmp(pfc->name[index], name))
      return _TRUE_;
  return _FALSE_;
}

/** Put the rows in rising z, integrate them, and start CLASS's reionization era above them. */
static int prepare_rows(struct precision * ppr, struct thermodynamics * pth, const char * source, ErrorMsg errmsg) {

  struct reio_row * rows = pth->reio_table_rows;
  int n = pth->reio_table_size;
  /* Before recombination is solved, only a bound on the floor of x_e is known. */
  double neutral = pth->reio_table_is_Q ? _REIO_NEUTRAL_ : 1.e-3;
  double z_top = 0.;

  refuse_if(n < 2, "%s: a table needs two rows or more, and this has %d", source, n);

  if (rows[0].z > rows[1].z) {
    for (int i = 0; i < n/2; i++) {
      struct reio_row row = rows[i];
      rows[i] = rows[n-1-i];
      rows[n-1-i] = row;
    }
  }

  rows[0].integral = rows[0].z*rows[0].value;
  for (int i = 1; i < n; i++)
    rows[i].integral = rows[i-1].integral + (rows[i].z-rows[i-1].z)*(rows[i].value+rows[i-1].value)/2.;

  for (int i = 0; i < n; i++)
    if (rows[i].value > neutral)
      z_top = rows[MIN(i+1, n-1)].z;
  refuse_if(z_top > _REIO_Z_MAX_, "%s: the table is ionized up to z = %g; reionization must begin below z = %g",
            source, z_top, _REIO_Z_MAX_);

  /* CLASS fades the history in over the first 2 recfast_delta_z_reio of the era. */
  ppr->reionization_z_start_max = MAX(ppr->reionization_z_start_max, ceil(z_top + 2.*ppr->recfast_delta_z_reio + 1.));
  pth->reio_table_z_start = ppr->reionization_z_start_max;
  pth->reio_table_dz = ppr->reionization_sampling;
  return _SUCCESS_;
}

/** Fill the table from the input. On failure nothing stays allocated. */
int reio_table_read(struct file_content * pfc, struct precision * ppr, struct thermodynamics * pth, ErrorMsg errmsg) {

  FileArg source = "reio_table";
  int has_file, status;
  int has_Q = is_given(pfc, "reio_table_Q"), has_xe = is_given(pfc, "reio_table_xe");

  class_call(parser_read_string(pfc, "reio_table_file", &source, &has_file, errmsg), errmsg, errmsg);
  refuse_if(has_file + has_Q + has_xe != 1 || has_file == is_given(pfc, "reio_table_z"),
            "reio_table needs either reio_table_file, or reio_table_z with one of reio_table_Q and reio_table_xe");
  refuse_if(is_given(pfc, "tau_reio") || is_given(pfc, "z_reio"),
            "reio_table computes tau_reio and z_reio from the table; leave them out of the input");
  refuse_if(pth->helium_fullreio_width <= 0., "helium_fullreio_width is %g; expected more than 0",
            pth->helium_fullreio_width);

  pth->reio_table_is_Q = has_Q;
  status = has_file ? read_file(pth, source, errmsg) : read_lists(pth, pfc, errmsg);
  if (status == _SUCCESS_)
    status = prepare_rows(ppr, pth, source, errmsg);
  if (status == _FAILURE_) {
    free(pth->reio_table_rows);
    pth->reio_table_rows = NULL;
  }
  return status;
}
