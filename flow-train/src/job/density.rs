//! Training on a known density: an energy or a picture.

use std::io::BufReader;
use std::path::Path;
use std::sync::Arc;

use super::{Fitted, Job, OnProgress, Report, Training};
use crate::error::{About, Result, ensure};
use crate::files;
use crate::fit::{train_conditional, train_picture};
use crate::options::Input;
use crate::source::family::Family;
use crate::source::formula::FormulaFamily;
use crate::source::picture::Picture;
use crate::summary::{Warning, spell};

impl Job {
    pub(super) fn fit_formula(&self, text: &str, on_progress: OnProgress) -> Result<Training> {
        let inputs = self.inputs()?;
        let names: Vec<&str> = inputs.iter().map(|input| input.name.as_str()).collect();
        let mut family = FormulaFamily::parse(text, &names)?;
        if let Some(region) = self.condition()? {
            family = family.within(&region).about("--where")?;
        }
        let unused = family.unused().next().unwrap_or_default();
        ensure!(unused.is_empty(), "the formula does not use the input {unused:?}");
        self.fit_family(Arc::new(family), &inputs, on_progress)
    }

    pub(super) fn fit_function(
        &self,
        energy: Arc<dyn Family + Send>,
        on_progress: OnProgress,
    ) -> Result<Training> {
        ensure!(
            self.condition.is_none(),
            "--where does not apply to a function; return infinity outside its region"
        );
        self.fit_family(energy, &self.inputs()?, on_progress)
    }

    fn inputs(&self) -> Result<Vec<Input>> {
        self.given.iter().map(|input| input.parse().about("--given")).collect()
    }

    fn fit_family(
        &self,
        family: Arc<dyn Family + Send>,
        inputs: &[Input],
        on_progress: OnProgress,
    ) -> Result<Training> {
        let fit = train_conditional(&*family, inputs, &self.options, on_progress)?;
        let worst = fit.report.worst.clone();
        let mut warnings = Warning::of_energy(&worst.report, &fit.frontier, &self.options);
        let fit = if inputs.is_empty() {
            fit.map(|_| Report::Energy(worst.report))
        } else {
            let placed = |warning| Warning::At(spell(inputs, &worst.at), Box::new(warning));
            warnings = warnings.into_iter().map(placed).collect();
            fit.map(Report::Conditional)
        };
        Ok(Training {
            fit,
            warnings,
            options: self.options.clone(),
            target: Fitted::Energy(family),
        })
    }

    pub(super) fn fit_picture(&self, path: &Path, on_progress: OnProgress) -> Result<Training> {
        ensure!(self.given.is_empty(), "--given needs --energy or --data");
        ensure!(
            self.condition.is_none(),
            "--where does not apply to a picture; crop it, or paint the rest white"
        );
        let picture = Picture::read(BufReader::new(files::open(path)?)).about(files::name(path))?;
        let picture = self.options.bounds.into_iter().fold(picture, Picture::placed);
        let fit = train_picture(&picture, &self.options, on_progress)?;
        Ok(Training {
            warnings: Warning::of_energy(&fit.report, &fit.frontier, &self.options),
            fit: fit.map(Report::Energy),
            options: self.options.clone(),
            target: Fitted::Picture(picture),
        })
    }
}
