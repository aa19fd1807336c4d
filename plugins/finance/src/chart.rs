//! A bar chart as a PNG file.

use std::ops::Range;

use cubby_sdk::Result;

pub const WIDTH: usize = 800;
pub const HEIGHT: usize = 400;
const MARGIN: usize = 16;
const BASELINE: usize = HEIGHT - 2 * MARGIN;

#[derive(Clone, Copy)]
pub enum Ink {
    Paper,
    Grid,
    Text,
    Bar,
}

/// Red, green and blue for each [`Ink`].
const PALETTE: [[u8; 3]; 4] = [
    [255, 255, 255],
    [220, 220, 220],
    [60, 60, 60],
    [40, 110, 190],
];

/// The digits in 3 by 5 dots, one octal digit a row.
const DIGITS: [u16; 10] = [
    0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71111, 0o75757, 0o75717,
];
const DOT: usize = 2;
const DIGIT_WIDTH: usize = 4 * DOT;
const DIGIT_HEIGHT: usize = 5 * DOT;

/// One bar for each of `values`, numbered from 0. There are 1 to 201 of them, none negative.
pub fn bars(values: &[f64]) -> Result<Vec<u8>> {
    let mut canvas = Canvas(vec![Ink::Paper as u8; WIDTH * HEIGHT]);
    let largest = values.iter().copied().fold(1.0, f64::max);
    let step = round_step(largest / 6.0);
    let top = (largest.ceil() as u64).next_multiple_of(step);
    let y_of =
        |value: f64| BASELINE - (value / top as f64 * (BASELINE - MARGIN) as f64).round() as usize;
    let left = MARGIN + width_of(top) + DIGIT_WIDTH;

    for line in (0..=top / step).map(|line| line * step) {
        let y = y_of(line as f64);
        canvas.fill(left..WIDTH - MARGIN, y..y + 1, Ink::Grid);
        canvas.number(
            line,
            left - DIGIT_WIDTH - width_of(line),
            y - DIGIT_HEIGHT / 2,
        );
    }
    let x_of = |index: usize| left + index * (WIDTH - MARGIN - left) / values.len();
    let label_every = round_step(values.len() as f64 / 12.0);
    for (index, &value) in values.iter().enumerate() {
        let (start, end) = (x_of(index), x_of(index + 1));
        let gap = (end - start) / 8;
        canvas.fill(start + gap..end - gap, y_of(value)..BASELINE, Ink::Bar);
        let label = index as u64;
        if label.is_multiple_of(label_every) {
            canvas.number(
                label,
                (start + end - width_of(label)) / 2,
                BASELINE + DIGIT_HEIGHT,
            );
        }
    }
    canvas.encode()
}

/// The first of 1, 2, 5, 10, 20 and so on that is at least `least`.
fn round_step(least: f64) -> u64 {
    let mut steps = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
    steps
        .find(|&step| step as f64 >= least)
        .expect("amounts are bounded")
}

fn width_of(number: u64) -> usize {
    number.to_string().len() * DIGIT_WIDTH
}

struct Canvas(Vec<u8>);

impl Canvas {
    fn fill(&mut self, columns: Range<usize>, rows: Range<usize>, ink: Ink) {
        for row in rows {
            self.0[row * WIDTH..][columns.clone()].fill(ink as u8);
        }
    }

    fn number(&mut self, number: u64, left: usize, top: usize) {
        for (place, digit) in number.to_string().bytes().enumerate() {
            let glyph = DIGITS[usize::from(digit - b'0')];
            for dot in (0..15).filter(|dot| glyph >> (14 - dot) & 1 == 1) {
                let (x, y) = (
                    left + place * DIGIT_WIDTH + dot % 3 * DOT,
                    top + dot / 3 * DOT,
                );
                self.fill(x..x + DOT, y..y + DOT, Ink::Text);
            }
        }
    }

    fn encode(&self) -> Result<Vec<u8>> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, WIDTH as u32, HEIGHT as u32);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(PALETTE.as_flattened());
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.0)?;
        writer.finish()?;
        Ok(file)
    }
}
