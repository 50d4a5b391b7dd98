//! Drawing the figures as SVG.

use std::{error::Error, path::Path};

use plotters::{
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

use crate::{Row, curves::Plot};

type Drawn = Result<(), Box<dyn Error>>;

const FONT: (&str, u32) = ("sans-serif", 16);

/// Okabe and Ito's, which the colour-blind can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

/// The rows in which another library does the same work, and that library.
const PEERS: [(&str, &str); 8] = [
    ("mldsa/", "aws-lc-rs"),
    ("frost-", "ZF FROST"),
    ("classgroup/", "BICYCL"),
    ("tecla-p256/s", "BICYCL"),
    ("tecla-p256/keygen", "BICYCL"),
    ("tecla-p384/", "BICYCL"),
    ("dkls23-", "dkls23-secp256k1"),
    ("mpc/", "polytune"),
];

pub fn peers(file: &Path, rows: &[Row]) -> Drawn {
    let peer = |row: &Row| PEERS.iter().find(|(prefix, _)| row.name.starts_with(prefix));
    let bars = Vec::from_iter(rows.iter().rev().filter_map(|row| Some((row, peer(row)?.1))));
    let area = SVGBackend::new(file, (820, 70 + 22 * bars.len() as u32)).into_drawing_area();
    area.fill(&WHITE)?;
    let mut chart = (ChartBuilder::on(&area).margin(12).margin_left(240).x_label_area_size(44))
        .build_cartesian_2d(
            (1.0..100.0).log_scale().with_key_points(vec![1.0, 2.0, 5.0, 10.0, 20.0, 50.0]),
            0.0..bars.len() as f64,
        )?;
    (chart.configure_mesh().disable_y_mesh().label_style(FONT))
        .x_desc("Times as fast as the other library, in CPU time on one thread")
        .x_label_formatter(&|times| format!("{times}×"))
        .draw()?;
    let style = |side| TextStyle::from(FONT).pos(Pos::new(side, VPos::Center));
    for (index, (row, peer)) in bars.into_iter().enumerate() {
        let (times, y) = (row.peer_us / row.ours_us, index as f64 + 0.5);
        let bar = Rectangle::new([(1.0, y - 0.35), (times, y + 0.35)], COLOURS[0].filled());
        chart.draw_series([bar])?;
        let (left, right) =
            (chart.backend_coord(&(1.0, y)), chart.backend_coord(&(times.max(1.0), y)));
        area.draw_text(row.name, &style(HPos::Right), (left.0 - 6, left.1))?;
        area.draw_text(&format!("{times:.1}× {peer}"), &style(HPos::Left), (right.0 + 6, right.1))?;
    }
    Ok(area.present()?)
}

pub fn lines(file: &Path, Plot { x_label, xs, curves }: &Plot) -> Drawn {
    let area = SVGBackend::new(file, (900, 380)).into_drawing_area();
    area.fill(&WHITE)?;
    let (panels, legend) = area.split_horizontally(740);
    let xs = Vec::from_iter(xs.iter().copied().map(f64::from));
    let all = || curves.iter().flat_map(|curve| curve.times.as_flattened()).copied();
    let ys = all().fold(f64::MAX, f64::min) / 1.5..all().fold(0.0, f64::max) * 1.5;
    let titles = ["First signature, nothing prepared (ms)", "Prepared ahead (ms)"];
    for (index, (panel, title)) in panels.split_evenly((1, 2)).iter().zip(titles).enumerate() {
        let across = (xs[0]..xs[xs.len() - 1]).log_scale().with_key_points(xs.clone());
        let mut chart = (ChartBuilder::on(panel).caption(title, FONT).margin(14))
            .x_label_area_size(44)
            .y_label_area_size(52)
            .build_cartesian_2d(across, ys.clone().log_scale())?;
        (chart.configure_mesh().label_style(FONT).max_light_lines(0).x_desc(*x_label))
            .x_label_formatter(&f64::to_string)
            .y_label_formatter(&|y| format!("{}", (y * 1e3).round() / 1e3))
            .draw()?;
        for (curve, colour) in curves.iter().zip(COLOURS) {
            let points = xs.iter().zip(&curve.times).map(|(&x, times)| (x, times[index]));
            chart.draw_series(
                LineSeries::new(points, colour.filled().stroke_width(2)).point_size(3),
            )?;
        }
    }
    for ((curve, colour), y) in curves.iter().zip(COLOURS).zip((50..).step_by(24)) {
        legend.draw(&Rectangle::new([(0, y), (14, y + 12)], colour.filled()))?;
        legend.draw_text(curve.scheme, &FONT.into(), (20, y))?;
    }
    Ok(area.present()?)
}
