//! One pipeline in three forms: run at once, deferred, and saved without its data and replayed.

use patchframe::dataset::{Mode, UsableIn};
use patchframe::prelude::*;
use patchframe::{Chain, Function, Registry};

#[derive(Schema)]
struct Recording {
    #[patchframe(index)]
    name: String,
    site: String,
    seconds: f64,
    power: f64,
}

/// A function with a name can be saved, where a closure cannot.
const DECIBELS: Function<f64, f64> =
    Function::new("example.decibels", |power: f64| 10.0 * power.log10());

type Clip = Exploded<Recording, WindowPlan<Recording, Seconds>>;

/// Two-second clips of the loudest recording of each site. The mode decides when it runs.
fn clips<M: Mode + UsableIn<M>>(all: &Dataset<Recording, M>) -> Result<Dataset<Clip, M>> {
    let loudest = all
        .filter(|c| c.power.call(DECIBELS).gt(-30.0))?
        .partition(|c| c.site)?
        .flatten(|site| site.rows.each(|rows| rows.sort_by(|c| c.power.desc())?.head(1)))?;
    let plan = loudest.windows(|c| Seconds::between(0.0, c.seconds), Grid::new(Seconds(2.0)))?;
    loudest.explode(&plan)
}

fn survey(rows: &[(&str, &str, f64, f64)]) -> Result<Dataset<Recording>> {
    Dataset::from_rows(rows.iter().map(|&(name, site, seconds, power)| Recording {
        name: name.into(),
        site: site.into(),
        seconds,
        power,
    }))
}

fn main() -> Result {
    let may = survey(&[("m1", "fen", 4.0, 0.1), ("m2", "fen", 6.0, 0.5), ("m3", "oak", 2.5, 0.2)])?;
    let eager = clips(&may)?;
    println!("Run at once:\n{eager}\n");

    let deferred = clips(&may.defer_as("recordings").defer_strict()?)?;
    println!("Deferred:\n{}\n", deferred.explain());
    assert_eq!(deferred.collect()?.to_string(), eager.to_string());

    let saved = deferred.chain()?.to_json()?;
    let chain = Chain::<Clip>::from_json(&saved, &Registry::new().function(DECIBELS))?;
    let june = survey(&[("j1", "tor", 5.0, 0.3), ("j2", "oak", 8.0, 0.0001)])?;
    let replayed = chain.bind("recordings", &june)?.replay()?.collect()?;
    println!("Replayed on other rows, from {} bytes of JSON:\n{replayed}", saved.len());
    assert_eq!(replayed.to_string(), clips(&june)?.to_string());
    Ok(())
}
