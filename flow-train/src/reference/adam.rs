//! Kingma and Ba's optimiser, at the reference recipe's rate.

const RATE: f64 = 0.005;

pub(super) struct Adam {
    /// Running means of each gradient and of its square.
    moments: Vec<[f64; 2]>,
    steps: i32,
}

impl Adam {
    const DECAYS: [f64; 2] = [0.9, 0.999];

    pub fn new(count: usize) -> Self {
        Self { moments: vec![[0.0; 2]; count], steps: 0 }
    }

    pub fn step(&mut self, parameters: &mut [f64], gradient: &[f64]) {
        self.steps += 1;
        let debias = Self::DECAYS.map(|decay| (1.0 - decay.powi(self.steps)).recip());
        for ((parameter, g), [mean, square]) in
            parameters.iter_mut().zip(gradient).zip(&mut self.moments)
        {
            *mean += (1.0 - Self::DECAYS[0]) * (g - *mean);
            *square += (1.0 - Self::DECAYS[1]) * (g * g - *square);
            *parameter -= RATE * *mean * debias[0] / ((*square * debias[1]).sqrt() + 1e-8);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_steps_of_the_published_rule() {
        let (mut adam, mut parameter) = (Adam::new(1), [1.0]);
        adam.step(&mut parameter, &[4.0]);
        assert!((parameter[0] - 0.995).abs() < 1e-10);
        adam.step(&mut parameter, &[-2.0]);
        let (mean, square) = ((0.36 - 0.2) / 0.19, (0.015_984 + 0.004) / 0.001_999);
        assert!((parameter[0] - (0.995 - 0.005 * mean / f64::sqrt(square))).abs() < 1e-10);
    }
}
