//! Line plots as inline SVG. Their colours and type come from the page's style sheet.

use std::fmt;

const WIDTH: f64 = 380.0;
const HEIGHT: f64 = 200.0;

// The edges of the area within the axes.
const LEFT: f64 = 48.0;
const RIGHT: f64 = WIDTH - 24.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = HEIGHT - 24.0;

/// Up to this many points are marked, so that a line of a single one still shows.
const MAX_MARKED_POINTS: usize = 12;

pub struct Plot {
    pub title: String,
    pub x: Axis,
    pub lines: Vec<Line>,
}

/// An axis from 0 to its last mark.
#[derive(Clone)]
pub struct Axis(pub Vec<(f64, String)>);

pub struct Line {
    pub name: &'static str,
    pub points: Vec<(f64, f64)>,
}

/// Text that shows in HTML as it is.
pub struct Escaped<'a>(pub &'a str);

impl Axis {
    /// Reaches `max` in at most five round steps.
    pub fn up_to(max: f64, unit: &str) -> Self {
        let max = if max > 0.0 && max.is_finite() { max } else { 1.0 };
        let power = 10f64.powf((max / 5.0).log10().floor());
        let step = [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|step| max <= step * 5.0);
        let step = step.unwrap_or(10.0 * power);
        let decimals = (-step.log10().floor()).max(0.0) as usize;
        let marks = (0..=(max / step).ceil() as u32).map(|mark| f64::from(mark) * step);
        Self(marks.map(|value| (value, format!("{value:.decimals$}{unit}"))).collect())
    }

    fn place(&self, value: f64, from: f64, to: f64) -> f64 {
        from + (to - from) * value / self.0.last().map_or(1.0, |(end, _)| *end)
    }
}

/// Nothing, if there are no points.
impl fmt::Display for Plot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<_> = self.lines.iter().filter(|line| !line.points.is_empty()).collect();
        let Some(highest) = lines.iter().flat_map(|line| &line.points).map(|(_, y)| *y).reduce(f64::max)
        else {
            return Ok(());
        };
        let (title, vertical) = (Escaped(&self.title), Axis::up_to(highest, ""));
        let (x, y) = (|value| self.x.place(value, LEFT, RIGHT), |value| vertical.place(value, BOTTOM, TOP));

        write!(f, "<figure><figcaption><b>{title}</b>")?;
        for (index, line) in lines.iter().enumerate().filter(|(_, line)| !line.name.is_empty()) {
            write!(f, r#" <span class="line{index}">{}</span>"#, Escaped(line.name))?;
        }
        writeln!(f, r#"</figcaption><svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{title}">"#)?;
        for (value, label) in &vertical.0 {
            let (y, label) = (y(*value), Escaped(label));
            write!(f, r#"<path class="grid" d="M{LEFT} {y:.1}H{RIGHT}"/>"#)?;
            writeln!(f, r#"<text x="{LEFT}" y="{y:.1}" dx="-6" dy="4" text-anchor="end">{label}</text>"#)?;
        }
        for (value, label) in &self.x.0 {
            let (x, label) = (x(*value), Escaped(label));
            write!(f, r#"<path class="grid" d="M{x:.1} {TOP}V{BOTTOM}"/>"#)?;
            writeln!(f, r#"<text x="{x:.1}" y="{BOTTOM}" dy="17" text-anchor="middle">{label}</text>"#)?;
        }
        for (index, line) in lines.iter().enumerate() {
            let mut points = line.points.iter().map(|point| (x(point.0), y(point.1)));
            write!(f, r#"<g class="line{index}"><polyline points=""#)?;
            points.clone().try_for_each(|(x, y)| write!(f, "{x:.1},{y:.1} "))?;
            write!(f, r#""/>"#)?;
            if points.len() <= MAX_MARKED_POINTS {
                points.try_for_each(|(x, y)| write!(f, r#"<circle cx="{x:.1}" cy="{y:.1}" r="2.5"/>"#))?;
            }
            writeln!(f, "</g>")?;
        }
        writeln!(f, "</svg></figure>")
    }
}

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            plain => write!(f, "{plain}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn axes_have_round_marks_that_reach_the_highest_value() {
        let labels =
            |max| Axis::up_to(max, "").0.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ");
        assert_eq!(labels(0.043), "0.00 0.01 0.02 0.03 0.04 0.05");
        assert_eq!(labels(30.0), "0 10 20 30");
        assert_eq!(labels(1001.0), "0 500 1000 1500");
        assert_eq!(labels(0.0), labels(1.0));
    }

    #[test]
    fn a_server_cannot_put_markup_in_the_page() {
        assert_eq!(Escaped("<a b=\"c\">&'é").to_string(), "&#60;a b=&#34;c&#34;&#62;&#38;&#39;é");
    }
}
