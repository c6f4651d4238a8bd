//! From the linear colours of one space to those of another, through XYZ.

use crate::format::header::Chromaticities;

type Matrix = [[f64; 3]; 3];

/// From XYZ to the responses of the eye's cones, in which one white is scaled to another.
const BRADFORD: Matrix =
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]];

fn apply(matrix: Matrix, vector: [f64; 3]) -> [f64; 3] {
    matrix.map(|row| row[0] * vector[0] + row[1] * vector[1] + row[2] * vector[2])
}

fn invert(matrix: Matrix) -> Matrix {
    let at = |row: usize, column: usize| matrix[row % 3][column % 3];
    let cofactor = |row: usize, column: usize| {
        at(row + 1, column + 1) * at(row + 2, column + 2)
            - at(row + 1, column + 2) * at(row + 2, column + 1)
    };
    let determinant: f64 = (0..3).map(|column| at(0, column) * cofactor(0, column)).sum();
    [0, 1, 2].map(|row| [0, 1, 2].map(|column| cofactor(column, row) / determinant))
}

fn to_xyz(space: Chromaticities) -> Matrix {
    let xyz = |[x, y]: [f32; 2]| [x, y, 1.0 - x - y].map(f64::from);
    let primaries = space.primaries().map(xyz);
    let white = xyz(space.white());
    let unscaled = [0, 1, 2].map(|row| primaries.map(|primary| primary[row]));
    let scale = apply(invert(unscaled), white.map(|part| part / white[1]));
    unscaled.map(|row| [0, 1, 2].map(|column| row[column] * scale[column]))
}

/// The rows of the matrix from one space to another, white to white. It is `None` if the chromaticities of either
/// make no space.
pub(crate) fn between(source: Chromaticities, target: Chromaticities) -> Option<[[f32; 3]; 3]> {
    let (from, to) = (to_xyz(source), to_xyz(target));
    let [old_white, new_white] = [from, to].map(|matrix| apply(BRADFORD, apply(matrix, [1.0; 3])));
    // XYZ has no white of its own: (1/3, 1/3) only makes its matrix the identity.
    let is_xyz = source.is_xyz() || target.is_xyz();
    let adapt = |xyz: [f64; 3]| {
        let cones = apply(BRADFORD, xyz);
        apply(invert(BRADFORD), [0, 1, 2].map(|at| cones[at] * new_white[at] / old_white[at]))
    };
    let columns = [0, 1, 2].map(|column| {
        let primary = from.map(|row| row[column]);
        apply(invert(to), if is_xyz { primary } else { adapt(primary) })
    });
    let rows = [0, 1, 2].map(|row| columns.map(|column| column[row] as f32));
    rows.as_flattened().iter().all(|value| value.is_finite()).then_some(rows)
}

impl Chromaticities {
    /// The rows of the matrix that takes linear colours with these primaries to others, white to white, as a shader
    /// needs it. It is `None` if either makes no colour space.
    ///
    /// ```
    /// use exrkit::{Chromaticities, ColourSpace};
    ///
    /// let aces = "acescg".parse::<ColourSpace>()?.chromaticities().unwrap();
    /// let [to_red, _, _] = aces.matrix_to(Chromaticities::REC_709).unwrap();
    /// assert!((to_red[0] - 1.705).abs() < 0.001 && (to_red[1] + 0.622).abs() < 0.001);
    /// assert_eq!(aces.matrix_to(aces).unwrap()[0], [1.0, 0.0, 0.0]);
    /// # Ok::<(), exrkit::Error>(())
    /// ```
    pub fn matrix_to(self, target: Self) -> Option<[[f32; 3]; 3]> {
        // Worked out, it would have rounding errors for zeros, through which a vast value leaks into other channels.
        const IDENTITY: [[f32; 3]; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
        between(self, target).map(|rows| if self == target { IDENTITY } else { rows })
    }
}

/// A colour under such a matrix.
#[inline(always)]
pub(crate) fn transform(rows: &[[f32; 3]; 3], [red, green, blue]: [f32; 3]) -> [f32; 3] {
    let [x, y, z] = rows;
    [
        x[0] * red + x[1] * green + x[2] * blue,
        y[0] * red + y[1] * green + y[2] * blue,
        z[0] * red + z[1] * green + z[2] * blue,
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rec_709_has_the_published_matrix() {
        let expected = [
            [0.4123908, 0.3575844, 0.1804807],
            [0.2126390, 0.7151688, 0.0721923],
            [0.0193308, 0.1191948, 0.9505320],
        ];
        for (found, expected) in
            to_xyz(Chromaticities::REC_709).as_flattened().iter().zip(expected.as_flattened())
        {
            assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
        }
    }
}
