import numpy as np

from eor_gp.datasets.qhii import load_qhii

from support.tables import gaussians


def test_leaving_rows_out_keeps_the_columns_together():
    data = load_qhii("qhii_modern")
    rest = data.without([0, -1])
    assert rest.references == data.references[1:-1]
    assert rest.z.tolist() == data.z[1:-1].tolist()
    np.testing.assert_array_equal(gaussians(rest), gaussians(data)[1:-1])
    assert len(data.without([])) == len(data)
    assert len(data.select(3)) == 1
