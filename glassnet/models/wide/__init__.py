"""The default network: an ensemble of wide networks that fold into plain dense layers."""
