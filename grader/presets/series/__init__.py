"""Any regular series, forecast under the plain contract."""
